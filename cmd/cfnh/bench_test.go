package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeApp writes an assembly of that many stacks: renamed copies of a fixture's producer and consumer.
func writeApp(b *testing.B, fixture string, stacks int) string {
	read := func(folder, name string) string {
		data, err := os.ReadFile(filepath.Join("../../testdata/cdk", folder, name))
		if err != nil {
			b.Fatal(err)
		}
		return string(data)
	}
	_, artifacts, _ := strings.Cut(read("exports-two", "manifest.json"), `"artifacts": {`)
	artifacts = artifacts[:strings.LastIndex(artifacts, "},")]

	dir := b.TempDir()
	var all []string
	var err error
	for i := range stacks / 2 {
		rename := strings.NewReplacer("producer", fmt.Sprint("producer", i), "consumer", fmt.Sprint("consumer", i)).Replace
		all = append(all, rename(artifacts))
		for _, stack := range []string{"producer", "consumer"} {
			for name, folder := range map[string]string{stack + ".template.json": fixture, stack + ".assets.json": "exports-two"} {
				err = errors.Join(err, os.WriteFile(filepath.Join(dir, rename(name)), []byte(rename(read(folder, name))), 0o644))
			}
		}
	}
	manifest := `{"version":"1","artifacts":{` + strings.Join(all, ",") + "}}"
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(manifest), 0o644)); err != nil {
		b.Fatal(err)
	}
	return dir
}

func atTwoSizes(b *testing.B, bench func(b *testing.B, stacks int)) {
	for _, stacks := range []int{100, 1000} {
		b.Run(fmt.Sprint("stacks=", stacks), func(b *testing.B) {
			b.ReportAllocs()
			bench(b, stacks)
		})
	}
}

func expectExit(b *testing.B, want exitCode, args ...string) {
	if got := run(b.Context(), args, &console{out: io.Discard, err: b.Output()}); got != want {
		b.Fatalf("the exit status is %d, want %d", got, want)
	}
}

func BenchmarkScaleAdopt(b *testing.B) {
	zips := b.TempDir()
	if err := writeZips(zips); err != nil {
		b.Fatal(err)
	}
	atTwoSizes(b, func(b *testing.B, stacks int) {
		dir, round := writeApp(b, "exports-two", stacks), 0
		for b.Loop() {
			// Another setting each time, so that there is always something to write.
			round++
			expectExit(b, 0, "adopt", "--handlers", zips, "--on-in-use", []string{"fail", "warn"}[round%2], dir)
		}
	})
}

func BenchmarkScaleCheck(b *testing.B) {
	atTwoSizes(b, func(b *testing.B, stacks int) {
		deployed, next := writeApp(b, "exports-two", stacks), writeApp(b, "exports-one", stacks)
		for b.Loop() {
			expectExit(b, exitUnsafe, "check", next, "--against", deployed)
		}
	})
}

// writeChain writes a producer whose queues are each named after the one before, and a consumer of every step-th.
func writeChain(b *testing.B, length, step int, firstName string) string {
	var resources, outputs, imports strings.Builder
	name := firstName
	for i := 1; i <= length; i++ {
		fmt.Fprintf(&resources, "  Q%d: {Type: AWS::SQS::Queue, Properties: {QueueName: %s}}\n", i, name)
		name = fmt.Sprintf(`!Sub "${Q%d.QueueName}x"`, i)
		if i%step == 0 {
			fmt.Fprintf(&outputs, "  Q%d: {Value: !GetAtt Q%[1]d.Arn, Export: {Name: q%[1]d}}\n", i)
			fmt.Fprintf(&imports, "  T%d: {Type: AWS::SNS::Topic, Properties: {DisplayName: !ImportValue q%[1]d}}\n", i)
		}
	}
	dir := b.TempDir()
	for file, text := range map[string]string{
		"producer.yaml": "Resources:\n" + resources.String() + "Outputs:\n" + outputs.String(),
		"consumer.yaml": "Resources:\n" + imports.String(),
	} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// checkChain renames the first queue, which replaces them all.
func checkChain(b *testing.B, step func(length int) int) {
	for _, length := range []int{500, 5000} {
		b.Run(fmt.Sprint("resources=", length), func(b *testing.B) {
			b.ReportAllocs()
			deployed, next := writeChain(b, length, step(length), "a"), writeChain(b, length, step(length), "b")
			for b.Loop() {
				expectExit(b, exitUnsafe, "check", next, "--against", deployed, "--region", "us-east-1")
			}
		})
	}
}

func BenchmarkScaleCheckChain(b *testing.B) { checkChain(b, func(length int) int { return length }) }

func BenchmarkScaleCheckExportedChain(b *testing.B) { checkChain(b, func(int) int { return 1 }) }
