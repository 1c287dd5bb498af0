// Package stacks asks CloudFormation about stacks: whether they exist, what
// has happened to them, and what template they run.
package stacks

import (
	"cmp"
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
)

// MaxSkew is how far apart any two of AWS's clocks may be.
const MaxSkew = 10 * time.Second

// ReadLag is how long what CloudFormation reports may trail what it does. AWS gives no figure.
const ReadLag = 5 * time.Second

// Client reads stacks in any region.
type Client struct {
	in func(region string) *cloudformation.Client
}

// New returns a client.
func New(cfg aws.Config) *Client {
	return &Client{awsclient.PerRegion(cfg, func(cfg aws.Config) *cloudformation.Client { return cloudformation.NewFromConfig(cfg) })}
}

// Stack is what DescribeStacks says. A stack that CloudFormation doesn't know is the zero value.
type Stack struct {
	ID     string
	Status types.StackStatus
	RootID string
	// Changed is when the stack was last updated, or else created.
	Changed time.Time
	// Express means that it was last deployed in express mode, and so can't be rolled back.
	Express bool
}

// Gone reports whether the stack certainly doesn't exist.
func (s Stack) Gone() bool { return s.Status == "" || s.Status == types.StackStatusDeleteComplete }

// AtRest reports whether the stack's template is known to match its resources.
func (s Stack) AtRest() bool {
	switch s.Status {
	case types.StackStatusCreateComplete, types.StackStatusUpdateComplete,
		types.StackStatusUpdateRollbackComplete, types.StackStatusImportComplete, types.StackStatusImportRollbackComplete:
		return true
	default:
		return false
	}
}

// Describe looks a stack up. An error means doubt, never absence.
func (c *Client) Describe(ctx context.Context, ref Ref) (Stack, error) {
	description, err := c.Lookup(ctx, ref)
	return description.Stack, err
}

// Template returns the stack's template after transforms, as JSON or YAML.
func (c *Client) Template(ctx context.Context, ref Ref) ([]byte, error) {
	out, err := c.in(ref.Region).GetTemplate(ctx, &cloudformation.GetTemplateInput{
		StackName: new(cmp.Or(ref.ID, ref.Name)), TemplateStage: types.TemplateStageProcessed,
	})
	if err != nil {
		return nil, explain(err, "GetTemplate", ref)
	}
	return []byte(aws.ToString(out.TemplateBody)), nil
}

func explain(err error, action string, ref Ref) error {
	return awsclient.Explain(err, "reading stack "+ref.String(), "allow cloudformation:"+action+" on it")
}
