package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/lambdaproc"
)

const (
	coldStarts   = 101
	speedTarget  = 10
	memoryTarget = 0.25
)

// coldStart has the medians of a program's one-export Creates.
type coldStart struct{ milliseconds, cpuMilliseconds, mebibytes float64 }

// compareColdStarts takes turns, so that a slow spell of the machine hits both alike.
func (r *rig) compareColdStarts(ctx context.Context, under conditions) (ours, cdk coldStart, err error) {
	under.writesPerSecond = noQuota
	var samples [2][]sample
	for range coldStarts {
		for i, program := range []lambdaproc.Program{r.ours, r.cdk} {
			s, err := r.create(ctx, program, 1, under)
			if err := cmp.Or(err, s.complete(1)); err != nil {
				return ours, cdk, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	return medians(samples[0]), medians(samples[1]), nil
}

func medians(samples []sample) coldStart {
	var took, cpu, memory []float64
	for _, s := range samples {
		took = append(took, s.took.Seconds()*1000)
		cpu = append(cpu, s.cpuAfterInit.Seconds()*1000)
		memory = append(memory, s.peakMiB)
	}
	return coldStart{median(took), median(cpu), median(memory)}
}

func measureColdStart(ctx context.Context, r *rig) ([]row, error) {
	ours, cdk, timeErr := r.compareColdStarts(ctx, conditions{})
	oursMetered, cdkMetered, meterErr := r.compareColdStarts(ctx, conditions{meterCPU: true})
	if err := cmp.Or(timeErr, meterErr); err != nil {
		return nil, err
	}
	faster := func(ours, cdk float64) string { return fmt.Sprintf("%.1f ms, %.1f times faster", ours, cdk/ours) }
	share := func(ours, cdk float64) string { return fmt.Sprintf("%.1f ms, %.2f of CDK's", ours, ours/cdk) }
	return []row{{
		measure: "Process start to stored answer, one-export Create over TLS",
		ours:    faster(ours.milliseconds, cdk.milliseconds), cdk: fmt.Sprintf("%.0f ms", cdk.milliseconds),
		target: fmt.Sprintf("%d times faster", speedTarget), met: cdk.milliseconds/ours.milliseconds >= speedTarget,
	}, {
		measure: "Peak memory, the same request",
		ours:    fmt.Sprintf("%.1f MiB, %.2f of CDK's", ours.mebibytes, ours.mebibytes/cdk.mebibytes), cdk: fmt.Sprintf("%.1f MiB", cdk.mebibytes),
		target: fmt.Sprintf("%.2f of CDK's", memoryTarget), met: ours.mebibytes/cdk.mebibytes <= memoryTarget,
	}, {
		measure: "CPU time, the same request",
		ours:    share(ours.cpuMilliseconds, cdk.cpuMilliseconds), cdk: fmt.Sprintf("%.0f ms", cdk.cpuMilliseconds),
	}, {
		measure: "CPU time after the init phase",
		ours:    share(oursMetered.cpuMilliseconds, cdkMetered.cpuMilliseconds), cdk: fmt.Sprintf("%.0f ms", cdkMetered.cpuMilliseconds),
	}}, nil
}
