package awssim_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

func TestCredentialsChooseTheAccount(t *testing.T) {
	const (
		abroad = "222222222222"
		role   = "arn:aws:iam::" + abroad + ":role/lookup"
	)
	simulate(t, awssim.Options{}, func(r rig) {
		r.Account(abroad).AddExportingStack(region, "theirs", nil)
		// sees returns who the caller is, and the refusal if it can't find the other account's stack.
		sees := func(provider aws.CredentialsProvider) string {
			cfg := r.cfg.Copy()
			cfg.Credentials = provider
			identity, err := sts.NewFromConfig(cfg).GetCallerIdentity(r.Context(), nil)
			if err != nil {
				return code(identity, err)
			}
			return *identity.Arn + " " + code(cloudformation.NewFromConfig(cfg).DescribeStacks(r.Context(), &cloudformation.DescribeStacksInput{StackName: new("theirs")}))
		}
		assumed := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(r.cfg), role, func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "me" })

		r.expect(sees(credentials.NewStaticCredentialsProvider("test", "test", "")), "arn:aws:iam::123456789012:user/test ValidationError")
		r.expect(sees(credentials.NewStaticCredentialsProvider(abroad, "test", "")), "arn:aws:iam::222222222222:user/test ")
		r.expect(sees(assumed), "arn:aws:sts::222222222222:assumed-role/lookup/me ")
		last := r.Calls()[len(r.Calls())-1]
		r.expect(last.Account+" "+last.Role, abroad+" "+role)
		r.DenyRole(role, true)
		r.expect(sees(assumed), "AccessDenied")
	})
}

func TestExportsArePaged(t *testing.T) {
	simulate(t, awssim.Options{}, func(r rig) {
		values := map[string]string{}
		for i := range 150 {
			values[fmt.Sprint("export", i)] = "value"
		}
		r.AddExportingStack(region, "producer", values)
		var sizes []int
		for pages := cloudformation.NewListExportsPaginator(cloudformation.NewFromConfig(r.cfg), nil); pages.HasMorePages(); {
			page, err := pages.NextPage(r.Context())
			if err != nil {
				t.Fatal(err)
			}
			sizes = append(sizes, len(page.Exports))
		}
		r.expect(fmt.Sprint(sizes), "[100 50]")
	})
}
