package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/fakecdk"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
)

const (
	keepUsedStacks  = 100
	keepUsedLatency = 80 * time.Millisecond
	keepUsedTarget  = 5 * time.Second
	// templatesPerSecond is the simulator's GetTemplate quota in each region.
	templatesPerSecond = 10
)

// keepUsedCase is an app that is deployed, and what the next deploy does to it.
type keepUsedCase struct {
	stacks         int
	consumerRegion string
	// replaceAll replaces everything that is shared, so all of it has to be kept.
	replaceAll bool
	account    awssim.Options
}

// keepUsedCost is what one run of cfnh took.
type keepUsedCost struct {
	elapsed, processor time.Duration
	calls              int
}

func measureKeepUsed(ctx context.Context, r *rig) ([]row, error) {
	release, err := os.MkdirTemp("", "cfnhandlers-bench-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(release) }()
	if err := buildCfnh(ctx, r.root, release); err != nil {
		return nil, err
	}

	var errs []error
	run := func(c keepUsedCase) keepUsedCost {
		cost, err := c.run(ctx, release)
		errs = append(errs, err)
		return cost
	}
	distant, unlimited := awssim.Options{Latency: keepUsedLatency}, awssim.Options{NoQuotas: true}
	unthrottled := run(keepUsedCase{stacks: keepUsedStacks, consumerRegion: exportRegion, account: awssim.Options{Latency: keepUsedLatency, NoQuotas: true}})
	twoRegions := run(keepUsedCase{stacks: keepUsedStacks, consumerRegion: exportRegion, account: distant})
	oneRegion := run(keepUsedCase{stacks: keepUsedStacks, consumerRegion: ownRegion, account: distant})
	tenfold := run(keepUsedCase{stacks: 10 * keepUsedStacks, consumerRegion: exportRegion, account: distant})
	replaced := run(keepUsedCase{stacks: keepUsedStacks, consumerRegion: exportRegion, replaceAll: true, account: unlimited})
	replacedTenfold := run(keepUsedCase{stacks: 10 * keepUsedStacks, consumerRegion: exportRegion, replaceAll: true, account: unlimited})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return []row{
		keepUsedTimeRow(fmt.Sprintf("`adopt --keep-used`, %d stacks, nothing to keep, %d ms a call", keepUsedStacks, keepUsedLatency.Milliseconds()), unthrottled),
		keepUsedQuotaRow("two regions", twoRegions),
		keepUsedQuotaRow("one region", oneRegion),
		keepUsedGrowthRow("nothing to keep", "time", twoRegions.elapsed, tenfold.elapsed),
		keepUsedGrowthRow("everything replaced", "CPU time", replaced.processor, replacedTenfold.processor),
	}, nil
}

func keepUsedTimeRow(measure string, cost keepUsedCost) row {
	return row{
		measure: measure,
		ours:    fmt.Sprintf("%.1f s, %d calls", cost.elapsed.Seconds(), cost.calls),
		target:  fmt.Sprintf("%.0f s", keepUsedTarget.Seconds()), met: cost.elapsed <= keepUsedTarget,
	}
}

// keepUsedQuotaRow also gives the time that reading each producer's template once must take. The first second's reads pass at once.
func keepUsedQuotaRow(where string, cost keepUsedCost) row {
	r := keepUsedTimeRow(fmt.Sprintf("The same at %d GetTemplate calls a second, in %s", templatesPerSecond, where), cost)
	r.ours += fmt.Sprintf("; the quota's minimum is %d s", (keepUsedStacks/2-templatesPerSecond)/templatesPerSecond)
	return r
}

func keepUsedGrowthRow(situation, quantity string, small, large time.Duration) row {
	growth := large.Seconds() / small.Seconds()
	return row{
		measure: fmt.Sprintf("Ten times the size: `adopt --keep-used`, %s, %d to %d", situation, keepUsedStacks, 10*keepUsedStacks),
		ours:    fmt.Sprintf("%.1f times the %s, %.1f s", growth, quantity, large.Seconds()),
		target:  fmt.Sprintf("linear: 10 times, %.0f with noise", 10*linearSlack), met: growth <= 10*linearSlack,
	}
}

// buildCfnh puts cfnh into a folder, with the zips that it adopts an app with.
func buildCfnh(ctx context.Context, root, dir string) error {
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", filepath.Join(dir, "cfnh"), "./cmd/cfnh")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building cfnh: %w\n%s", err, output)
	}
	for _, handler := range []string{catalogue.ExportWriter, catalogue.ExportReader} {
		data, err := bundle.Build(ctx, root, handler, runtime.GOARCH)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, handler+".zip"), data, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// app has pairs of stacks, in which the consumer uses five certificates of the producer.
func (c keepUsedCase) app(domain string) (app fakecdk.App) {
	for pair := range c.stacks / 2 {
		producer, consumer := fmt.Sprint("producer", pair), fmt.Sprint("consumer", pair)
		app.Stacks = append(app.Stacks, fakecdk.Stack{Name: producer, Region: ownRegion}, fakecdk.Stack{Name: consumer, Region: c.consumerRegion})
		for n := range 5 {
			id := fmt.Sprintf("Cert%dx%d", pair, n)
			app.Resources = append(app.Resources,
				fakecdk.Resource{Stack: producer, ID: id, Type: "AWS::CertificateManager::Certificate", Properties: map[string]fakecdk.Value{"DomainName": fakecdk.Text(domain)}},
				fakecdk.Resource{Stack: consumer, ID: "Use" + id, Type: "AWS::SSM::Parameter", Properties: map[string]fakecdk.Value{"Value": fakecdk.Ref(id)}},
			)
		}
	}
	return app
}

func (c keepUsedCase) run(ctx context.Context, release string) (keepUsedCost, error) {
	cloud, endpoint, stop := lambdaproc.Serve(c.account)
	defer stop()
	dir := filepath.Join(release, "cdk.out")
	adopt := func(want string, flags ...string) (keepUsedCost, error) {
		cmd := exec.CommandContext(ctx, filepath.Join(release, "cfnh"), append([]string{"adopt", dir}, flags...)...)
		cmd.Env = lambdaproc.ClientEnvironment(endpoint, ownRegion)
		began := time.Now()
		output, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(output), want) {
			return keepUsedCost{}, errors.Join(err, fmt.Errorf("cfnh adopt should have said %q, and said: %.1000s", want, output))
		}
		processor := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return keepUsedCost{elapsed: time.Since(began), processor: processor, calls: len(cloud.Calls())}, nil
	}

	domain := "example.com"
	if err := c.app(domain).Synth(dir); err != nil {
		return keepUsedCost{}, err
	}
	if _, err := adopt(dir); err != nil {
		return keepUsedCost{}, err
	}
	if err := showAsDeployed(cloud, dir); err != nil {
		return keepUsedCost{}, err
	}

	want := "Nothing that is in use needs keeping"
	if c.replaceAll {
		domain, want = "example.org", "which is retained if it is replaced"
	}
	if err := c.app(domain).Synth(dir); err != nil {
		return keepUsedCost{}, err
	}
	return adopt(want, "--keep-used")
}

// showAsDeployed gives an account an assembly's stacks and exports, without the time that deploying takes.
func showAsDeployed(cloud *awssim.Cloud, dir string) error {
	loaded, err := assembly.Load(dir)
	if err != nil {
		return err
	}
	for _, s := range loaded.Stacks {
		resources := map[string]awssim.StackResource{}
		for logicalID, resource := range s.Template.Root.Get("Resources").All() {
			resources[logicalID] = awssim.StackResource{LogicalID: logicalID, Status: "CREATE_COMPLETE", Type: resource.Get("Type").Str(), PhysicalID: s.Name + "-" + logicalID}
			for name := range resource.Get("Properties", "ReaderProps", "imports").All() {
				cloud.SetParameter(awssim.Parameter{Region: s.Region, Name: name, Values: []string{"value"}})
			}
		}
		cloud.EditStack(cloud.NewStack(s.Region, s.Name), func(deployed *awssim.Stack) {
			deployed.Status, deployed.Template, deployed.Resources = "CREATE_COMPLETE", string(s.Template.Original), resources
		})
	}
	return nil
}
