package fakecdk

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// Deployment is a "cdk deploy --all".
type Deployment struct {
	// Only, if set, names the stacks to deploy, as with --exclusively.
	Only []string
	// FailIn names a stack that fails once its resources are complete, and rolls back. The rest are then left out.
	FailIn string
	// MayLackImports lets a stack fail, and roll back, for an export, output or role that its producer has yet to deploy.
	MayLackImports bool
	// MayDetach lets a resource that another stack names lose an attachment, as when the app drops that on purpose.
	MayDetach bool
}

var missingImport = regexp.MustCompile(`Fn::ImportValue: nothing found|Fn::GetStackOutput: (nothing found|access denied)|parameters not found|parameters: \[ssm:.*\] cannot be found`)

// Run deploys an assembly from the simulator's S3, so the driver must have no Fetch. It is an error if
// any other stack fails, or if a live resource names one that is deleted or broken after any stack's operation.
func (d Deployment) Run(ctx context.Context, driver *stackdriver.Driver, dir string) error {
	a, err := assembly.Load(dir)
	if err != nil {
		return err
	}
	for _, s := range order(a.Stacks) {
		if d.Only != nil && !slices.Contains(d.Only, s.Name) {
			continue
		}
		publish(driver.Cloud, s)
		body, _ := driver.Cloud.Object(strings.TrimPrefix(s.Properties.Get("stackTemplateAssetObjectUrl").Str(), "s3://"))
		if s.Name == d.FailIn {
			if body, err = withFailure(body); err != nil {
				return err
			}
		}
		deployment := stackdriver.Deployment{
			Name: s.Name, Account: s.Account, Region: s.Region, Template: body, RoleARN: inAWS(s.Properties.Get("cloudFormationExecutionRoleArn").Str()),
		}
		if changesNothing(driver, deployment) {
			continue
		}
		outcome, err := driver.Deploy(ctx, deployment)
		switch {
		case err != nil && d.MayLackImports && missingImport.MatchString(err.Error()):
			return nil
		case err != nil:
			return fmt.Errorf("deploying %s: %w", s.Name, err)
		case len(outcome.Dangling) > 0:
			return fmt.Errorf("after deploying %s, %s", s.Name, outcome.Dangling[0])
		case len(outcome.Broken) > 0 && !d.MayDetach:
			return fmt.Errorf("after deploying %s, %s", s.Name, outcome.Broken[0])
		case s.Name == d.FailIn && strings.HasSuffix(outcome.Status, "ROLLBACK_COMPLETE") && strings.Contains(outcome.Failures(), "as the template asks"):
			return nil
		case d.MayLackImports && strings.HasSuffix(outcome.Status, "ROLLBACK_COMPLETE") && missingImport.MatchString(outcome.Failures()):
			return nil
		case outcome.Failures() != "" || strings.Contains(outcome.Status, "ROLLBACK"):
			return fmt.Errorf("%s is %s:\n%s", s.Name, outcome.Status, outcome.Failures())
		}
	}
	return nil
}

// Destroy is a "cdk destroy", of the stacks in Only or else of all. It is an
// error if a stack isn't deleted, or if a live resource then names a deleted one.
func (d Deployment) Destroy(ctx context.Context, driver *stackdriver.Driver, dir string) error {
	a, err := assembly.Load(dir)
	if err != nil {
		return err
	}
	for _, s := range slices.Backward(order(a.Stacks)) {
		if d.Only != nil && !slices.Contains(d.Only, s.Name) {
			continue
		}
		switch outcome, err := driver.In(s.Account, s.Region).Delete(ctx, s.Name); {
		case err != nil:
			return fmt.Errorf("destroying %s: %w", s.Name, err)
		case outcome.Status != "DELETE_COMPLETE":
			return fmt.Errorf("%s is %s:\n%s", s.Name, outcome.Status, outcome.Failures())
		case len(outcome.Dangling) > 0:
			return fmt.Errorf("after destroying %s, %s", s.Name, outcome.Dangling[0])
		}
	}
	return nil
}

// changesNothing reports whether the CLI leaves the stack as it is: its text is as deployed, or its change set is empty.
func changesNothing(driver *stackdriver.Driver, d stackdriver.Deployment) bool {
	deployed, exists := driver.Cloud.Account(d.Account).FindStack(d.Region, d.Name)
	if !exists || deployed.Status == "ROLLBACK_COMPLETE" || strings.HasSuffix(deployed.Status, "_FAILED") {
		return false
	}
	if deployed.Template == string(d.Template) {
		return true
	}
	changes, err := driver.Prepare(d)
	if err != nil {
		return false
	}
	_, empty, err := changes.Review()
	return empty && err == nil
}

// order puts each stack after those that it needs, and otherwise keeps the manifest's order.
func order(stacks []*assembly.Stack) []*assembly.Stack {
	var ordered []*assembly.Stack
	var add func(*assembly.Stack)
	add = func(s *assembly.Stack) {
		if !slices.Contains(ordered, s) {
			for _, need := range s.Needs {
				add(need)
			}
			ordered = append(ordered, s)
		}
	}
	for _, s := range stacks {
		add(s)
	}
	return ordered
}

// publish uploads a stack's templates. Like CDK's publisher, it skips a key that exists.
func publish(cloud *awssim.Cloud, s *assembly.Stack) {
	for _, t := range s.Templates() {
		for _, destination := range s.Assets.From(t.File).Entry.Get("destinations").All() {
			object := destination.Get("bucketName").Str() + "/" + destination.Get("objectKey").Str()
			if _, exists := cloud.Object(object); !exists {
				cloud.SetObject(object, t.Original)
			}
		}
	}
}

func withFailure(body []byte) ([]byte, error) {
	root, err := template.ParseJSON(body)
	if err != nil {
		return nil, err
	}
	after := template.NewList()
	for logicalID := range root.Get("Resources").All() {
		after.Items = append(after.Items, template.NewString(logicalID))
	}
	root.Ensure("Resources", "Failure").Set("Type", template.NewString("Test::Failure")).Set("DependsOn", after)
	return root.JSON(), nil
}
