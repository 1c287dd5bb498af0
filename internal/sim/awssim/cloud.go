// Package awssim simulates the parts of SSM, EKS, Lambda, S3, STS, Cloud Control and
// CloudFormation that the handlers and deploy tools call, behind the real wire
// protocols, and the bucket that receives their answers. A [Cloud] is an
// http.Handler for processes, and an http.RoundTripper for tests on virtual time.
//
// It follows AWS's documentation and never the handlers' convenience. Where
// AWS's behaviour is undocumented, [Options] offers each plausible answer.
//
// It differs from AWS in these ways:
//   - Signatures aren't verified; the region and the access key are read from them. See [Cloud.Account].
//   - IAM isn't evaluated. Each [Call] lists the permissions it needs, and a [Fault] can deny it.
//   - Quotas are token buckets that hold one second's worth. Tag calls have none.
//   - Durations and read lag are fixed, not random. Only SSM's reads and stack events lag.
//   - Parameters are Standard tier, without labels or policies, and keep every version.
//   - Clusters have no network: subnets are private unless their id says "public".
//   - Functions have no code: a [Runner] plays it. The API invokes them only asynchronously.
//   - Every S3 bucket exists, and every region counts as bootstrapped for CDK.
//   - CloudFormation only reports, and Cloud Control only reads and deletes. Package stackdriver does their work.
package awssim

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/time/rate"
)

// Account is the account of the cloud that [New] returns.
const Account = "123456789012"

// Options tunes a [Cloud]. The zero value has AWS's default quotas and no delays.
type Options struct {
	// Latency is added to every call.
	Latency time.Duration
	// WritesPerSecond is SSM's PutParameter quota; the default is 3.
	WritesPerSecond float64
	// NoQuotas lifts every rate limit, to measure a caller's own cost.
	NoQuotas bool
	// ReadLag is how long SSM's reads, of values and tags, trail its writes.
	ReadLag time.Duration
	// Recreation is what happens to a parameter created within 30 s of its deletion.
	Recreation Recreation
	// ProfileTime is how long a Fargate profile takes to create or delete.
	ProfileTime time.Duration
	// BusyBeforeTaken makes EKS report a busy cluster even if the name is also taken.
	BusyBeforeTaken bool
	// DeleteBesideCreateInvalid makes EKS call a delete invalid, not busy, while a profile is being created.
	DeleteBesideCreateInvalid bool
	// DeletionTime is how long Cloud Control takes to delete a resource.
	DeletionTime time.Duration
	// SessionTime is the life of assumed-role credentials; the default is what is asked for.
	SessionTime time.Duration
	// RollbackMovesUpdateTime makes a rollback reset a stack's LastUpdatedTime.
	RollbackMovesUpdateTime bool
	// DenyStackReads denies every CloudFormation call that a function makes.
	DenyStackReads bool
	// EventLag is how long a stack event takes to be listed.
	EventLag time.Duration
	// BareEvents leaves ResourceProperties out of stack events.
	BareEvents bool
	// SigningSkew is how far the clock that signs response URLs is ahead of the one
	// that records a stack's times. If negative, a request seems older than it is.
	SigningSkew time.Duration
	// ExpiresURLs signs response URLs in the older form: Expires=, and no X-Amz-Date.
	ExpiresURLs bool
	// OnUnknownCall, if set, is told of each call that isn't simulated, as in "ec2 DescribeVpcs".
	OnUnknownCall func(call string)
}

// Cloud is one simulated account, in every region. It serves calls to all the accounts of its world.
type Cloud struct {
	*world
	id         string
	quotas     map[place]*rate.Limiter
	parameters map[place][]parameterState
	clusters   map[place]*Cluster
	functions  map[place]*Function
	stacks     []*Stack
	macros     map[place]string
	deletions  []*deletion
}

// world is what the accounts share. Its lock guards theirs too.
type world struct {
	options Options
	// ctx ends with Close, and with it every invocation.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu          sync.Mutex
	accounts    map[string]*Cloud
	endpoint    string
	serial      int
	calls       []Call
	faults      func(Call) Fault
	objects     map[string][]byte
	deployer    Deployer
	controller  Controller
	sessions    map[string]session
	deniedRoles map[string]bool
	invocations map[string]*invocation
	slots       map[string]*slot
}

// place is a name within a region.
type place struct{ region, name string }

// New returns an empty cloud. Close it when done.
func New(options Options) *Cloud {
	w := &world{
		options: options, endpoint: "http://127.0.0.1", accounts: map[string]*Cloud{}, objects: map[string][]byte{},
		sessions: map[string]session{}, deniedRoles: map[string]bool{}, invocations: map[string]*invocation{}, slots: map[string]*slot{},
	}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	return w.account(Account)
}

// Close ends every invocation and waits for them.
func (c *Cloud) Close() {
	c.cancel()
	c.Idle()
}

// Idle waits until no invocation is running or due for a retry.
func (c *Cloud) Idle() { c.running.Wait() }

// Later runs do after a delay, unless the cloud is closed first. Idle waits for it.
func (c *Cloud) Later(delay time.Duration, do func()) {
	c.running.Go(func() {
		if c.pause(c.ctx, delay) {
			do()
		}
	})
}

// SetEndpoint tells the cloud the URL at which it is served, for response URLs.
func (c *Cloud) SetEndpoint(url string) {
	defer c.lock()()
	c.endpoint = url
}

// Config returns an SDK configuration that reaches the cloud without a network, as a user of its account.
func (c *Cloud) Config(region string) aws.Config {
	defer c.lock()()
	return aws.Config{
		Region: region, BaseEndpoint: new(c.endpoint), HTTPClient: &http.Client{Transport: c},
		Credentials: credentials.NewStaticCredentialsProvider(c.id, "test", ""),
	}
}

// Calls returns every call so far, to any account.
func (c *Cloud) Calls() []Call {
	defer c.lock()()
	return slices.Clone(c.calls)
}

func (c *Cloud) lock() (unlock func()) {
	c.mu.Lock()
	return c.mu.Unlock
}

// newID returns something shaped like a UUID. The caller holds the lock.
func (c *Cloud) newID() string {
	c.serial++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", uint32(c.serial)*2654435761, c.serial)
}

// NewID returns a unique id shaped like a UUID.
func (c *Cloud) NewID() string {
	defer c.lock()()
	return c.newID()
}
