//go:build conformance

package providerstack_test

import (
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/iamjudge"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

func (s stack) allows(judge *iamjudge.Judge, function, action, resource string) bool {
	s.t.Helper()
	role := s.role(function)
	if role.Get("ManagedPolicyArns") != nil {
		s.t.Fatalf("the role of %s must have only inline policies, which are all that is judged", function)
	}
	return judge.Allows(role.Get("Policies"), action, resource)
}

type verdict int

const (
	never verdict = iota
	onceScoped
	byDefault
)

// In a resource, @ is the stack's region and account, and ~ another region of that account.
var verdicts = []struct {
	function, action, resource string
	want                       verdict
}{
	{"ExportWriter", "ssm:PutParameter", "ssm:~:parameter/cdk/exports/a/b", byDefault},
	{"ExportWriter", "ssm:DeleteParameters", "ssm:@:parameter/app/a", onceScoped},
	{"ExportWriter", "ssm:GetParameters", "ssm:@:parameter/application/a", never},
	{"ExportWriter", "ssm:PutParameter", "ssm:us-east-1:999999999999:parameter/cdk/exports/a", never},
	{"ExportWriter", "cloudformation:GetTemplate", "cloudformation:~:stack/consumer/1", byDefault},
	{"ExportWriter", "cloudformation:DescribeStacks", "cloudformation:~:stack/consumer/1", byDefault},
	{"ExportWriter", "ssm:GetParameters", "ssm:~:parameter/cdk/exports/a:3", byDefault},
	{"ExportWriter", "cloudformation:DescribeStackEvents", "cloudformation:@:stack/app/1", byDefault},
	{"ExportReader", "ssm:AddTagsToResource", "ssm:~:parameter/cdk/exports/a", byDefault},
	{"ExportReader", "ssm:GetParameters", "ssm:~:parameter/app/a", onceScoped},
	{"ExportReader", "ssm:GetParameters", "ssm:~:parameter/cdk/exports/a:3", byDefault},
	{"ExportReader", "cloudformation:DescribeStackEvents", "cloudformation:@:stack/app/1", byDefault},
	{"ExportReader", "ssm:GetParameters", "ssm:@:parameter/secrets/a", never},
	{"ExportReader", "ssm:PutParameter", "ssm:@:parameter/cdk/exports/a", never},
	{"ExportReader", "cloudformation:GetTemplate", "cloudformation:~:stack/consumer/1", byDefault},

	{"FargateProfile", "cloudformation:DescribeStackEvents", "cloudformation:@:stack/app/1", byDefault},
	{"FargateProfile", "eks:CreateFargateProfile", "eks:@:cluster/prod", onceScoped},
	{"FargateProfile", "eks:TagResource", "eks:@:cluster/staging", onceScoped},
	{"FargateProfile", "eks:TagResource", "eks:@:fargateprofile/prod/web/1", onceScoped},
	{"FargateProfile", "eks:DeleteFargateProfile", "eks:@:fargateprofile/staging/web/1", onceScoped},
	{"FargateProfile", "eks:CreateFargateProfile", "eks:@:cluster/prod2", never},
	{"FargateProfile", "eks:DeleteFargateProfile", "eks:@:fargateprofile/prod2/web/1", never},
	{"FargateProfile", "eks:DeleteFargateProfile", "eks:@:fargateprofile/staging2/web/1", never},
	{"FargateProfile", "eks:CreateFargateProfile", "eks:~:cluster/prod", never},
	{"FargateProfile", "ec2:DescribeSubnets", "*", onceScoped},
	{"FargateProfile", "ec2:DescribeRouteTables", "*", onceScoped},
	{"FargateProfile", "iam:PassRole", "iam::123456789012:role/pods", onceScoped},
	{"FargateProfile", "iam:GetRole", "iam::123456789012:role/pods", onceScoped},
	{"FargateProfile", "iam:PassRole", "iam::123456789012:role/eks-admin", never},
	{"FargateProfile", "sts:AssumeRole", "iam::123456789012:role/eks-admin", onceScoped},
	{"FargateProfile", "sts:AssumeRole", "iam::123456789012:role/pods", never},
	{"FargateProfile", "iam:CreateServiceLinkedRole", "iam::123456789012:role/aws-service-role/eks-fargate.amazonaws.com/AWSServiceRoleForAmazonEKSForFargate", onceScoped},
	{"FargateProfile", "iam:CreateServiceLinkedRole", "iam::123456789012:role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS", never},

	{"VersionPublisher", "cloudformation:DescribeStackEvents", "cloudformation:@:stack/app/1", byDefault},
	{"VersionPublisher", "cloudformation:GetTemplate", "cloudformation:@:stack/app/1", byDefault},
	{"VersionPublisher", "cloudformation:GetTemplate", "cloudformation:~:stack/app/1", never},
	{"VersionPublisher", "lambda:GetPolicy", "lambda:~:function:app-web:3", onceScoped},
	{"VersionPublisher", "lambda:PublishVersion", "lambda:~:function:app-web", onceScoped},
	{"VersionPublisher", "lambda:GetFunction", "lambda:@:function:edge", onceScoped},
	{"VersionPublisher", "lambda:GetFunction", "lambda:@:function:edge:3", onceScoped},
	{"VersionPublisher", "lambda:DeleteFunction", "lambda:~:function:app-web:3", onceScoped},
	{"VersionPublisher", "lambda:GetFunction", "lambda:@:function:edge2", never},
	{"VersionPublisher", "lambda:DeleteFunction", "lambda:@:function:edge2:3", never},
	{"VersionPublisher", "lambda:PublishVersion", "lambda:us-east-1:999999999999:function:edge", never},
	{"VersionPublisher", "lambda:InvokeFunction", "lambda:@:function:edge", never},
	{"VersionPublisher", "kms:Decrypt", "kms:@:key/1234", onceScoped},
	{"VersionPublisher", "kms:Decrypt", "kms:@:key/5678", never},

	{"VersionMacro", "lambda:GetFunction", "lambda:@:function:edge", never},
	{"VersionMacro", "cloudformation:DescribeStacks", "cloudformation:@:stack/app/1", never},
}

func TestParametersScopeTheRolesInEveryPartition(t *testing.T) {
	judge := iamjudge.Start(t)
	for partition, regions := range map[string][2]string{
		"aws": {"us-east-1", "eu-west-1"}, "aws-cn": {"cn-north-1", "cn-northwest-1"}, "aws-us-gov": {"us-gov-west-1", "us-gov-east-1"},
	} {
		places := strings.NewReplacer("@", regions[0]+":"+awssim.Account, "~", regions[1]+":"+awssim.Account)
		inFull := func(resource string) string {
			if resource == "*" {
				return resource
			}
			return "arn:" + partition + ":" + places.Replace(resource)
		}
		plain, scoped := deployed(t, nil), deployed(t, map[string]string{
			"ParameterPrefixes": "/cdk/exports/,/app/", "FunctionNames": "app-*,edge", "ClusterNames": "prod,staging", "KmsKeyArns": inFull("kms:@:key/1234"),
			"PodExecutionRoleArns": inFull("iam::123456789012:role/pods"), "AssumableRoleArns": inFull("iam::123456789012:role/eks-admin"),
		})
		plain.partition, plain.region, scoped.partition, scoped.region = partition, regions[0], partition, regions[0]

		for _, v := range verdicts {
			resource := inFull(v.resource)
			before, after := plain.allows(judge, v.function, v.action, resource), scoped.allows(judge, v.function, v.action, resource)
			if before != (v.want == byDefault) || after != (v.want != never) {
				t.Errorf("%s, %s on %s: allowed by default is %t, and once scoped %t", v.function, v.action, resource, before, after)
			}
		}
	}
}

func TestEvenTheWidestRolesInvokeOnlyThemselvesAndDeleteNoFunction(t *testing.T) {
	judge := iamjudge.Start(t)
	s := deployed(t, map[string]string{"FunctionNames": "*", "ClusterNames": "*", "ParameterPrefixes": "/"})
	for _, caller := range catalogue.Functions() {
		for _, target := range catalogue.Functions() {
			function := s.arn("lambda", "function:cfnhandlers-"+target.LogicalID)
			logStream := s.arn("logs", "log-group:/aws/lambda/cfnhandlers-"+target.LogicalID+":log-stream:1")
			for action, resource := range map[string]string{"lambda:InvokeFunction": function, "logs:CreateLogStream": logStream, "logs:PutLogEvents": logStream} {
				// The macro answers at once, so it has nothing to hand over.
				want := caller == target && (caller != catalogue.Macro() || action != "lambda:InvokeFunction")
				if got := s.allows(judge, caller.LogicalID, action, resource); got != want {
					t.Errorf("%s, %s on %s: allowed is %t", caller.LogicalID, action, resource, got)
				}
			}
			if s.allows(judge, caller.LogicalID, "lambda:DeleteFunction", function) {
				t.Errorf("%s may delete %s", caller.LogicalID, function)
			}
		}
	}
}
