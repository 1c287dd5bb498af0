package schema

import (
	"strconv"
	"strings"
)

// DeleteCommands has the AWS CLI's command for types that Cloud Control lacks, or has lacked until lately.
// {id} stands for the physical id, and {N} for its part after the Nth slash. A conformance test holds each against the CLI's models.
var DeleteCommands = map[string]string{
	"AWS::AppMesh::GatewayRoute":                 "appmesh delete-gateway-route --mesh-name {1} --virtual-gateway-name {3} --gateway-route-name {5}",
	"AWS::AppMesh::Mesh":                         "appmesh delete-mesh --mesh-name {1}",
	"AWS::AppMesh::Route":                        "appmesh delete-route --mesh-name {1} --virtual-router-name {3} --route-name {5}",
	"AWS::AppMesh::VirtualGateway":               "appmesh delete-virtual-gateway --mesh-name {1} --virtual-gateway-name {3}",
	"AWS::AppMesh::VirtualNode":                  "appmesh delete-virtual-node --mesh-name {1} --virtual-node-name {3}",
	"AWS::AppMesh::VirtualRouter":                "appmesh delete-virtual-router --mesh-name {1} --virtual-router-name {3}",
	"AWS::AppMesh::VirtualService":               "appmesh delete-virtual-service --mesh-name {1} --virtual-service-name {3}",
	"AWS::AppSync::ApiKey":                       "appsync delete-api-key --api-id {1} --id {3}",
	"AWS::Batch::JobDefinition":                  "batch deregister-job-definition --job-definition {id}",
	"AWS::CertificateManager::Certificate":       "acm delete-certificate --certificate-arn {id}",
	"AWS::CloudFormation::Stack":                 "cloudformation delete-stack --stack-name {id}",
	"AWS::CodeBuild::Project":                    "codebuild delete-project --name {id}",
	"AWS::DAX::Cluster":                          "dax delete-cluster --cluster-name {id}",
	"AWS::DocDB::DBCluster":                      "docdb delete-db-cluster --db-cluster-identifier {id} --final-db-snapshot-identifier {id}",
	"AWS::DocDB::DBInstance":                     "docdb delete-db-instance --db-instance-identifier {id}",
	"AWS::DocDB::DBSubnetGroup":                  "docdb delete-db-subnet-group --db-subnet-group-name {id}",
	"AWS::EC2::ClientVpnEndpoint":                "ec2 delete-client-vpn-endpoint --client-vpn-endpoint-id {id}",
	"AWS::EC2::NetworkInterfacePermission":       "ec2 delete-network-interface-permission --network-interface-permission-id {id}",
	"AWS::EMR::Cluster":                          "emr terminate-clusters --cluster-ids {id}",
	"AWS::ElastiCache::CacheCluster":             "elasticache delete-cache-cluster --cache-cluster-id {id}",
	"AWS::ElasticLoadBalancing::LoadBalancer":    "elb delete-load-balancer --load-balancer-name {id}",
	"AWS::Elasticsearch::Domain":                 "es delete-elasticsearch-domain --domain-name {id}",
	"AWS::FSx::FileSystem":                       "fsx delete-file-system --file-system-id {id}",
	"AWS::FSx::Snapshot":                         "fsx delete-snapshot --snapshot-id {id}",
	"AWS::FSx::StorageVirtualMachine":            "fsx delete-storage-virtual-machine --storage-virtual-machine-id {id}",
	"AWS::FSx::Volume":                           "fsx delete-volume --volume-id {id}",
	"AWS::Glue::DevEndpoint":                     "glue delete-dev-endpoint --endpoint-name {id}",
	"AWS::MediaLive::Channel":                    "medialive delete-channel --channel-id {id}",
	"AWS::MediaLive::Input":                      "medialive delete-input --input-id {id}",
	"AWS::MediaLive::InputSecurityGroup":         "medialive delete-input-security-group --input-security-group-id {id}",
	"AWS::MediaStore::Container":                 "mediastore delete-container --container-name {id}",
	"AWS::Pinpoint::App":                         "pinpoint delete-app --application-id {id}",
	"AWS::SDB::Domain":                           "sdb delete-domain --domain-name {id}",
	"AWS::SES::ReceiptFilter":                    "ses delete-receipt-filter --filter-name {id}",
	"AWS::ServiceCatalog::CloudFormationProduct": "servicecatalog delete-product --id {id}",
	"AWS::ServiceDiscovery::HttpNamespace":       "servicediscovery delete-namespace --id {id}",
	"AWS::ServiceDiscovery::PrivateDnsNamespace": "servicediscovery delete-namespace --id {id}",
	"AWS::ServiceDiscovery::PublicDnsNamespace":  "servicediscovery delete-namespace --id {id}",
	"AWS::ServiceDiscovery::Service":             "servicediscovery delete-service --id {id}",
}

// DeleteCommand returns the words of the command that deletes a resource without Cloud Control, or nil if none is known.
func DeleteCommand(resourceType, physicalID, region string) []string {
	if DeleteCommands[resourceType] == "" {
		return nil
	}
	values := map[string]string{"{id}": physicalID}
	for n, part := range strings.Split(physicalID, "/") {
		values["{"+strconv.Itoa(n)+"}"] = part
	}
	words := []string{"aws"}
	for word := range strings.FieldsSeq(DeleteCommands[resourceType]) {
		if strings.HasPrefix(word, "{") {
			word = values[word]
		}
		if word == "" {
			return nil // the id has another form than the command expects
		}
		words = append(words, word)
	}
	return append(words, "--region", region)
}
