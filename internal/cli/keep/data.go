package keep

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/forecast/compare"
)

// holdsData matches the types whose replacement starts out empty.
var holdsData = regexp.MustCompile(`^AWS::(` + strings.Join([]string{
	`(DynamoDB|Cassandra|Timestream|S3Tables|Glue)::(Global)?Table`, `Serverless::SimpleTable`, `SDB::Domain`,
	`S3\w*::\w*Bucket`, `S3Vectors::Index`, `(EFS|FSx)::FileSystem`, `(EC2|FSx)::Volume`, `Backup::\w*BackupVault`,
	`(RDS|DocDB|Neptune)::(DB|Global)(Instance|Cluster)`, `(DocDBElastic|Redshift|MemoryDB|DSQL|MSK|EMR)::(Serverless)?Cluster`,
	`RedshiftServerless::Namespace`, `NeptuneGraph::Graph`, `QLDB::Ledger`, `(Timestream|Glue|Lightsail)::Database`, `Timestream::InfluxDBInstance`,
	`Cassandra::Keyspace`, `ElastiCache::(CacheCluster|ReplicationGroup|ServerlessCache)`,
	`(Elasticsearch|OpenSearchService)::Domain`, `OpenSearchServerless::Collection`, `Kendra::Index`,
	`SQS::Queue`, `Kinesis(Video)?::Stream`, `AmazonMQ::Broker`, `Events::Archive`, `Logs::LogGroup`, `APS::Workspace`,
	`(ECR|CodeCommit|CodeArtifact)::(Public)?Repository`, `Cognito::(User|Identity)Pool`, `CloudFront::KeyValueStore`,
	`KMS::(Replica)?Key`, `SecretsManager::Secret`,
}, "|") + `)$`)

// holdsExpiringData matches those of them that empty by themselves.
var holdsExpiringData = regexp.MustCompile(`^AWS::(SQS::Queue|Kinesis(Video)?::Stream|Logs::LogGroup)$`)

func wouldOrMay(replaced compare.Difference) string {
	if replaced == compare.Perhaps {
		return "may"
	}
	return "would"
}

// checkReplacedData stops at a replacement that would move consumers to an empty resource.
func (k *keeper) checkReplacedData(h *heldExport, r *pinnedResource, replaced compare.Difference) {
	if holdsData.MatchString(r.Type) && !k.allowed(h.producer, r.LogicalID) {
		k.stop(h.producer, r.LogicalID, fmt.Sprintf("%s%s/%s (%s) holds data and %s be replaced. Its consumers would move to a new, empty one; the old one would be retained.",
			h.producer.Path, r.Path, r.LogicalID, r.Type, wouldOrMay(replaced)))
	}
}

// checkRenamedData stops at lasting data whose resource gets a new logical id, which replaces it too.
// Without this pass, the export in use would have stopped that deploy.
func (k *keeper) checkRenamedData() {
	for _, export := range k.endangered(check.Removed, check.Changed, check.MaybeChanged) {
		producer := export.Producer.Source
		for _, r := range export.Resources {
			if !r.Direct || !r.Removed || !holdsData.MatchString(r.Type) || holdsExpiringData.MatchString(r.Type) || k.allowed(producer, r.LogicalID) {
				continue
			}
			if successor := k.successor(export, r.Type); successor != "" {
				k.stop(producer, r.LogicalID, fmt.Sprintf("%s%s/%s (%s) holds data and would be replaced by %s. Its consumers would move to that new, empty one; the old one would be removed in the deploy after.",
					producer.Path, r.Before.Path, r.LogicalID, r.Type, successor))
			}
		}
	}
}

// successor names a new resource of a type that a holder of the export is about to import, or returns "".
func (k *keeper) successor(export *check.Export, resourceType string) string {
	for _, holder := range export.Holders {
		if holder.Next == nil {
			continue
		}
		for _, imported := range holder.Next.Uses {
			for _, declared := range k.analysis.Comparison.After.At(imported) {
				var named dependencies
				named.add(declared.Template, declared.Value)
				for _, r := range named.Resources {
					deployed := declared.Stack().Previous.At(r.Path)
					if r.Type == resourceType && (deployed == nil || deployed.Resources[r.LogicalID] == nil) {
						return declared.Stack().Source.Path + r.Path + "/" + r.LogicalID
					}
				}
			}
		}
	}
	return ""
}

// checkConsumersData stops where the new value of a pinned export would replace data in a
// consumer, as a new key does a database. The consumer's own template shows no such change.
func (k *keeper) checkConsumersData() {
	for _, consumer := range k.analysis.Stacks {
		if consumer.Previous == nil || !k.deploys(consumer) {
			continue
		}
		for _, before := range consumer.Previous.Templates {
			after := consumer.At(before.Path)
			for logicalID := range before.Root.Get("Resources").All() {
				if after != nil && after.Resources[logicalID] != nil && holdsData.MatchString(before.TypeOf(logicalID)) {
					k.checkConsumerResource(before, after, logicalID)
				}
			}
		}
	}
}

func (k *keeper) checkConsumerResource(before, after *model.Template, logicalID string) {
	consumer := after.Stack
	replaced := k.analysis.Comparison.Templates(before, after).Replaces(logicalID)
	if replaced == compare.Same || k.allowed(consumer.Source, logicalID) {
		return
	}
	var needs dependencies
	for _, r := range k.analysis.Comparison.Behind(before, template.NewMap().Set("Ref", template.NewString(logicalID))) {
		needs.add(r.Before, inputs(r.Before.Resources[r.LogicalID]))
	}
	for _, h := range k.heldInOrder {
		moves := h.pinned && h.pin.CurrentName != "" && consumer.Imports(h.currentLink())
		if moves && slices.ContainsFunc(needs.Imports, func(n exportName) bool { return sameExport(n.link(consumer), h.Link) }) {
			k.stop(consumer.Source, logicalID, fmt.Sprintf("%s%s/%s (%s) holds data and %s be replaced, by a new, empty one, when it takes the new value of %s.",
				consumer.Source.Path, before.Path, logicalID, before.TypeOf(logicalID), wouldOrMay(replaced), h.Name))
			return
		}
	}
}
