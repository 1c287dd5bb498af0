package awssim_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

func TestAnAliasShowsItsVersionOrLatest(t *testing.T) {
	simulate(t, awssim.Options{}, func(r rig) {
		api, app := lambda.NewFromConfig(r.cfg), new("app")
		arn := r.EditFunction(region, "app", func(f *awssim.Function) {
			f.Aliases["dev"], f.Aliases["live"] = []int{0}, []int{f.Publish(nil).Number}
		})
		listed, err := api.ListAliases(r.Context(), &lambda.ListAliasesInput{FunctionName: app})
		if err != nil {
			r.Fatal(err)
		}
		for i, want := range []struct{ name, version string }{{"dev", "$LATEST"}, {"live", "1"}} {
			alias, err := api.GetAlias(r.Context(), &lambda.GetAliasInput{FunctionName: app, Name: &want.name})
			if err != nil {
				r.Fatal(err)
			}
			function, err := api.GetFunction(r.Context(), &lambda.GetFunctionInput{FunctionName: app, Qualifier: &want.name})
			if err != nil {
				r.Fatal(err)
			}
			r.expect(aws.ToString(alias.AliasArn), arn+":"+want.name)
			for _, got := range []*string{alias.FunctionVersion, listed.Aliases[i].FunctionVersion, function.Configuration.Version} {
				r.expect(aws.ToString(got), want.version)
			}
		}
		r.expect(code(api.GetAlias(r.Context(), &lambda.GetAliasInput{FunctionName: app, Name: new("absent")})), "ResourceNotFoundException")
	})
}

func TestAFunctionWithAReplicaCannotBeDeleted(t *testing.T) {
	simulate(t, awssim.Options{}, func(r rig) {
		r.EditFunction(region, "app", func(f *awssim.Function) { f.Publish(nil).Replicated = true })
		r.expect(code(lambda.NewFromConfig(r.cfg).DeleteFunction(r.Context(), &lambda.DeleteFunctionInput{FunctionName: new("app")})), "InvalidParameterValueException")
	})
}
