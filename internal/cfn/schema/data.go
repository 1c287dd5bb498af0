package schema

import (
	"slices"
	"strings"
)

// HoldsData reports whether a replacement of a type would start out without something that its template doesn't have.
// It is true of a nested stack, which may contain such a resource; a caller that has its template can look.
func HoldsData(resourceType string) bool {
	service, name, _ := strings.Cut(strings.TrimPrefix(resourceType, "AWS::"), "::")
	return types()[resourceType].stateful || slices.Contains(alsoStateful[service], name)
}

// alsoStateful has, by service, the types that neither cfn-lint nor CDK lists as stateful, though
// they store what their users write into them: records, messages, files, images, keys or identities.
var alsoStateful = map[string][]string{
	"ACMPCA":               {"CertificateAuthority"},
	"APS":                  {"Workspace"},
	"AmazonMQ":             {"Broker"},
	"Backup":               {"LogicallyAirGappedBackupVault"},
	"Bedrock":              {"KnowledgeBase"},
	"BedrockAgentCore":     {"Memory"},
	"Cassandra":            {"Keyspace", "Table"},
	"CloudFront":           {"KeyValueStore"},
	"CloudHSM":             {"Cluster"},
	"CloudTrail":           {"EventDataStore"},
	"CodeArtifact":         {"Domain", "Repository"},
	"CodeCommit":           {"Repository"},
	"Cognito":              {"IdentityPool"},
	"Connect":              {"Instance"},
	"CustomerProfiles":     {"Domain"},
	"DSQL":                 {"Cluster"},
	"DirectoryService":     {"MicrosoftAD", "SimpleAD"},
	"DocDB":                {"GlobalCluster"},
	"DocDBElastic":         {"Cluster"},
	"ECR":                  {"PublicRepository", "Repository"},
	"ElastiCache":          {"ServerlessCache"},
	"Events":               {"Archive"},
	"FSx":                  {"Snapshot", "Volume"},
	"Forecast":             {"Dataset"},
	"Glue":                 {"Database", "Table"},
	"Grafana":              {"Workspace"},
	"HealthImaging":        {"Datastore"},
	"HealthLake":           {"FHIRDatastore"},
	"IoTAnalytics":         {"Channel", "Datastore"},
	"KMS":                  {"ReplicaKey"},
	"Kendra":               {"Index"},
	"KinesisFirehose":      {"DeliveryStream"},
	"KinesisVideo":         {"Stream"},
	"Lightsail":            {"Bucket", "Database", "Disk", "Instance"},
	"Location":             {"GeofenceCollection", "Tracker"},
	"Logs":                 {"LogStream"},
	"MSK":                  {"Cluster", "ServerlessCluster", "Topic"},
	"MediaStore":           {"Container"},
	"MemoryDB":             {"Cluster"},
	"Neptune":              {"GlobalCluster"},
	"NeptuneGraph":         {"Graph"},
	"Omics":                {"AnnotationStore", "ReferenceStore", "SequenceStore", "VariantStore"},
	"OpenSearchServerless": {"Collection", "Index"},
	"PaymentCryptography":  {"Key"},
	"Personalize":          {"Dataset"},
	"QBusiness":            {"Index"},
	"RDS":                  {"GlobalCluster"},
	"RedshiftServerless":   {"Namespace"},
	"Rekognition":          {"Collection"},
	"Route53":              {"HostedZone"},
	"S3Express":            {"DirectoryBucket"},
	"S3Outposts":           {"Bucket"},
	"S3Tables":             {"Namespace", "Table", "TableBucket"},
	"S3Vectors":            {"Index", "VectorBucket"},
	"SES":                  {"ContactList", "MailManagerArchive"},
	"SageMaker":            {"Domain", "FeatureGroup", "NotebookInstance"},
	"SecurityLake":         {"DataLake"},
	"Serverless":           {"Application", "SimpleTable"},
	"ServiceDiscovery":     {"PrivateDnsNamespace", "PublicDnsNamespace"},
	"Timestream":           {"Database", "InfluxDBCluster", "InfluxDBInstance", "Table"},
	"VerifiedPermissions":  {"PolicyStore"},
	"WorkSpaces":           {"Workspace"},
}
