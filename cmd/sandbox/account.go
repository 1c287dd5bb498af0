package main

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/cfnhandlers/cfnhandlers/internal/dev/checkout"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/deployapi"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

const providerStack = "cfnhandlers"

// account is the simulated account that "serve" offers, with the others that a caller can reach from it.
type account struct {
	cloud   *awssim.Cloud
	driver  *stackdriver.Driver
	console *log.Logger
	// logger is the handlers' own.
	logger           *zap.Logger
	providerTemplate []byte

	// opening is held while a region gets its provider stack. opened has the environments that have one.
	opening sync.Mutex
	opened  sync.Map
}

type environment struct{ account, region string }

func openAccount(ctx context.Context, endpoint string, console *log.Logger, logs io.Writer) (*account, error) {
	root, err := checkout.Root()
	if err != nil {
		return nil, err
	}
	providerTemplate, err := os.ReadFile(filepath.Join(root, "template.yaml"))
	if err != nil {
		return nil, err
	}
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	options := awssim.Options{ProfileTime: 2 * time.Second, OnUnknownCall: func(call string) { printUnknownCall(console, call) }}
	a := &account{
		cloud: awssim.New(options), console: console, providerTemplate: providerTemplate,
		logger: zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(logs)), zapcore.InfoLevel)),
	}
	a.cloud.SetEndpoint(endpoint)
	seed(a.cloud)

	cdk := &cdkStandIns{cloud: a.cloud}
	a.driver = &stackdriver.Driver{
		Cloud: a.cloud, Code: a.code, StandIn: cdk.answer, OnEvent: a.show,
		UnknownTokensAreStandIns: true, OutputsReadAnywhere: true, ReplicaTime: time.Minute,
	}
	api := deployapi.New(ctx, a.driver)
	api.Linger = time.Second
	api.Finished = func(outcome stackdriver.Outcome) { printDangling(console, outcome) }

	// A list of regions would go out of date, so each is opened by the first call to it.
	a.cloud.Inject(func(call awssim.Call) awssim.Fault {
		if err := a.openRegion(ctx, call.Account, call.Region); err != nil {
			console.Printf("The provider stack can't be deployed to %q: %v", call.Region, err)
			return awssim.ServerError
		}
		return awssim.NoFault
	})
	return a, a.openRegion(ctx, awssim.Account, east)
}

// openRegion deploys template.yaml, with roles that may touch everything, unless it has done so before.
func (a *account) openRegion(ctx context.Context, accountID, region string) error {
	a.opening.Lock()
	defer a.opening.Unlock()
	// The upload of an answer has no region.
	if _, opened := a.opened.Load(environment{accountID, region}); opened || region == "" {
		return nil
	}
	outcome, err := a.driver.Deploy(ctx, stackdriver.Deployment{
		Name: providerStack, Account: accountID, Region: region, Template: a.providerTemplate,
		Parameters: map[string]string{
			"ParameterPrefixes": "/", "FunctionNames": "*", "ClusterNames": "*", "PodExecutionRoleArns": a.cloud.Account(accountID).ARN("iam", "", "role/*"),
		},
	})
	if err != nil {
		return err
	}
	if outcome.Status != "CREATE_COMPLETE" {
		return errors.New(outcome.Failures())
	}
	a.opened.Store(environment{accountID, region}, true)
	return nil
}

// show leaves out the events of opening a region, which the user didn't ask for.
func (a *account) show(e stackdriver.Event) {
	if _, opened := a.opened.Load(environment{e.Account, e.Region}); opened {
		printEvent(a.console, e)
	}
}
