//go:build acceptance

package acceptance

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

// settings are the variables of "make acceptance".
type settings struct{ account, regions, cluster, architecture, clean string }

// scratchRun is one run of the tests. Everything that it creates has its
// random name in front, and that is all that the clean-up goes by.
type scratchRun struct {
	settings
	name string
	// home has the producers, the functions and the cluster. away has the consumers and their exports.
	home, away *region
}

// region has the clients of one region.
type region struct {
	name           string
	cloudFormation *cloudformation.Client
	ssm            *ssm.Client
	lambda         *lambda.Client
	eks            *eks.Client
	s3             *s3.Client
	// support has the outputs of the region's support stack.
	support map[string]string
}

var (
	accountID = regexp.MustCompile(`^\d{12}$`)
	runName   = regexp.MustCompile(`^cfnh-test-[a-z2-7]{8}$`)
)

func (s settings) validate() error {
	regions := strings.Split(s.regions, ",")
	switch {
	case !accountID.MatchString(s.account):
		return errors.New("ACCOUNT must be the 12 digits of the account to test in, as in: make acceptance ACCOUNT=111122223333 REGIONS=us-east-1,us-west-2")
	case len(regions) != 2 || regions[0] == regions[1] || !awsclient.IsRegion(regions[0]) || !awsclient.IsRegion(regions[1]):
		return fmt.Errorf("REGIONS must be two different regions, such as us-east-1,us-west-2, not %q", s.regions)
	case s.clean != "" && !runName.MatchString(s.clean):
		return fmt.Errorf("CLEAN must be the name that a run printed, such as cfnh-test-abcd2345, not %q", s.clean)
	default:
		return nil
	}
}

// newRun makes sure of where the tests would run. It only reads.
func newRun(ctx context.Context, given settings) (*scratchRun, error) {
	if err := given.validate(); err != nil {
		return nil, err
	}
	home, away, _ := strings.Cut(given.regions, ",")
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(home))
	if err != nil {
		return nil, err
	}
	r := &scratchRun{settings: given, name: given.clean}
	if r.name == "" {
		r.name = "cfnh-test-" + strings.ToLower(rand.Text()[:8])
	}
	if r.home, err = r.connect(ctx, cfg, home); err != nil {
		return nil, err
	}
	if r.away, err = r.connect(ctx, cfg, away); err != nil {
		return nil, err
	}
	if r.cluster != "" {
		if _, err := r.home.eks.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &r.cluster}); err != nil {
			return nil, fmt.Errorf("CLUSTER must be a cluster in %s: %w", home, err)
		}
	}
	return r, nil
}

// connect is the only source of clients, so that none exists until the account has been checked.
func (r *scratchRun) connect(ctx context.Context, cfg aws.Config, name string) (*region, error) {
	cfg.Region = name
	identity, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("can't tell whose the credentials are in %s: %w", name, err)
	}
	if actual := aws.ToString(identity.Account); actual != r.account {
		return nil, fmt.Errorf("the credentials belong to account %s, not to ACCOUNT=%s", actual, r.account)
	}
	// The tests share Parameter Store's small quota with the handlers.
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxAttempts, o.RateLimiter = 15, ratelimit.None })
	}
	return &region{
		name: name, cloudFormation: cloudformation.NewFromConfig(cfg), ssm: ssm.NewFromConfig(cfg),
		lambda: lambda.NewFromConfig(cfg), eks: eks.NewFromConfig(cfg), s3: s3.NewFromConfig(cfg),
	}, nil
}

func (r *scratchRun) regionList() []*region { return []*region{r.home, r.away} }

// named returns the name of one of the run's stacks, buckets, functions or roles.
func (r *scratchRun) named(suffix string) string { return r.name + "-" + suffix }

// path returns the name of one of the run's parameters.
func (r *scratchRun) path(parts ...string) string {
	return "/" + strings.Join(slices.Concat([]string{r.name}, parts), "/")
}

// target names what answers the calls, so that no report of the sandbox passes for one of AWS.
func (r *scratchRun) target() string {
	if endpoint := r.home.cloudFormation.Options().BaseEndpoint; endpoint != nil {
		return "the endpoint " + *endpoint + " (not AWS's default)"
	}
	return "AWS"
}

func (r *scratchRun) cleanCommand() string {
	words := []string{"make", "acceptance", "ACCOUNT=" + r.account, "REGIONS=" + r.regions, "CLEAN=" + r.name}
	if r.cluster != "" {
		words = append(words, "CLUSTER="+r.cluster)
	}
	return display.Command(words...)
}

func (r *scratchRun) printPlan() {
	profiles := "no Fargate profiles, since CLUSTER isn't given"
	if r.cluster != "" {
		profiles = fmt.Sprintf("up to 3 Fargate profiles at a time on the cluster %s, which select no pods, and the role %s for them", r.cluster, r.podRoleName())
	}
	fmt.Printf(`Testing on %[1]s, in account %[2]s, in %[3]s and %[4]s. This will create:
  - in each region, the bucket %[5]s-<region>, for the functions' code
  - in each region, the stacks %[5]s-provider and %[5]s-support, with Lambda functions, IAM roles, log groups and a macro
  - up to 50 more stacks %[5]s-*, with custom resources and small Lambda functions
  - up to 200 standard parameters under /%[5]s/
  - %[6]s
It changes nothing else, and removes all this at the end, also after a failure or Ctrl-C.
If it is killed, finish that with: %[7]s

`, r.target(), r.account, r.home.name, r.away.name, r.name, profiles, r.cleanCommand())
}

// codeOf returns the code with which AWS refused a call, or "accepted".
func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	if err != nil {
		return err.Error()
	}
	return "accepted"
}
