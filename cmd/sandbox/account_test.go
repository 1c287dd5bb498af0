package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/bundle"
)

// user knows only what "sandbox serve" prints.
type user struct {
	t     *testing.T
	cfg   aws.Config
	lines chan string
}

func startServing(t *testing.T) *user {
	t.Helper()
	reader, writer := io.Pipe()
	u := &user{t: t, lines: make(chan string, 1000)}
	go func() {
		writer.CloseWithError(run(t.Context(), []string{"serve", "-listen", "127.0.0.1:0"}, writer))
	}()
	go func() {
		defer close(u.lines)
		for scanner := bufio.NewScanner(reader); scanner.Scan(); {
			u.lines <- scanner.Text()
		}
	}()
	t.Cleanup(func() {
		for range u.lines { // until it has stopped
		}
	})

	t.Setenv("AWS_PROFILE", "production")
	for line := range strings.Lines(u.readUntil("Ready")) {
		switch words := strings.Fields(line + " ."); words[0] {
		case "unset":
			for _, name := range words[1:] {
				t.Setenv(name, "")
			}
		case "export":
			name, value, _ := strings.Cut(words[1], "=")
			t.Setenv(name, strings.Trim(value, "'"))
		}
	}
	var err error
	if u.cfg, err = config.LoadDefaultConfig(t.Context()); err != nil || !strings.HasPrefix(aws.ToString(u.cfg.BaseEndpoint), "http://127.0.0.1:") {
		t.Fatalf("the printed variables give the endpoint %q (%v)", aws.ToString(u.cfg.BaseEndpoint), err)
	}
	return u
}

// readUntil returns what is printed up to the line that has one of the fragments.
func (u *user) readUntil(fragments ...string) string {
	u.t.Helper()
	var text strings.Builder
	for line := range u.lines {
		text.WriteString(line + "\n")
		for _, fragment := range fragments {
			if strings.Contains(line, fragment) {
				return text.String()
			}
		}
	}
	u.t.Fatalf("the sandbox stopped before it printed %q:\n%s", fragments, &text)
	return ""
}

// operated expects that an operation began, and that the sandbox's account of it has all the fragments.
func (u *user) operated(err error, fragments ...string) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
	printed := u.readUntil("DANGLING", "No live resource names a deleted one")
	for _, fragment := range fragments {
		if !strings.Contains(printed, fragment) {
			u.t.Errorf("%q is missing from:\n%s", fragment, printed)
		}
	}
}

func (u *user) create(name, template string) error {
	_, err := cloudformation.NewFromConfig(u.cfg).CreateStack(u.t.Context(), &cloudformation.CreateStackInput{StackName: &name, TemplateBody: &template})
	return err
}

func (u *user) parameter(name string) string {
	out, err := ssm.NewFromConfig(u.cfg).GetParameter(u.t.Context(), &ssm.GetParameterInput{Name: &name})
	if err != nil {
		return ""
	}
	return *out.Parameter.Value
}

func example(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryRegionHasTheTokensAndTheMacro(t *testing.T) {
	u := startServing(t)
	u.operated(u.create("sandbox", example(t, "exports-producer.yaml")), "sandbox (us-east-1)", "sandbox/Exports")
	if arn := u.parameter("/cdk/exports/orders/queue-arn"); !strings.HasPrefix(arn, "arn:aws:sqs:us-east-1:") {
		t.Errorf("the export is %q", arn)
	}
	u.cfg.Region = "ap-southeast-7"
	u.operated(u.create("app", `
Transform: [AWS::Serverless-2016-10-31, cfnhandlers-Versions]
Resources:
  Api: {Type: AWS::Serverless::Function, Properties: {InlineCode: a, AutoPublishAlias: live}}
`), "app (ap-southeast-7)", "Custom::LambdaVersion              CREATE_COMPLETE")
}

func TestAnotherAccountHasItsOwnProviderAndParameters(t *testing.T) {
	u := startServing(t)
	own := u.cfg.Credentials
	u.cfg.Credentials = credentials.NewStaticCredentialsProvider("222222222222", "test", "")
	u.operated(u.create("orders", example(t, "exports-producer.yaml")), "orders (222222222222/us-east-1)")
	theirs := u.parameter("/cdk/exports/orders/queue-arn")
	u.cfg.Credentials = own
	if ours := u.parameter("/cdk/exports/orders/queue-arn"); ours != "" || !strings.HasPrefix(theirs, "arn:aws:sqs:us-east-1:222222222222:") {
		t.Errorf("the export is %q in its own account, and %q in the first", theirs, ours)
	}
}

func TestStandInsAndDanglingReferencesArePrinted(t *testing.T) {
	u := startServing(t)
	u.operated(u.create("producer", `
Resources:
  Theirs: {Type: "Custom::\e[2J", Properties: {ServiceToken: "arn:aws:lambda:us-east-1:111111111111:function:theirs"}}
Outputs: {Id: {Value: !Ref Theirs}}
`), "Stand-in: its function was not run", `Custom::\x1b[2J`, "No live resource")
	u.operated(u.create("consumer", `
Resources:
  User: {Type: AWS::SNS::Topic, Properties: {DisplayName: {Fn::GetStackOutput: {StackName: producer, OutputName: Id}}}}
`))
	_, err := cloudformation.NewFromConfig(u.cfg).DeleteStack(t.Context(), &cloudformation.DeleteStackInput{StackName: new("producer")})
	u.operated(err, "DANGLING: User of stack consumer (us-east-1) names producer-Theirs-")
}

func TestAnEdgeFunctionOutlastsItsDistribution(t *testing.T) {
	u := startServing(t)
	u.operated(u.create("edge", `
Resources:
  Function: {Type: AWS::Lambda::Function}
  Version: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref Function}}
  Cdn: {Type: AWS::CloudFront::Distribution, Properties: {DistributionConfig: {LambdaFunctionARN: !Ref Version}}}
`))
	_, err := cloudformation.NewFromConfig(u.cfg).DeleteStack(t.Context(), &cloudformation.DeleteStackInput{StackName: new("edge")})
	u.operated(err, "because it is a replicated function", "DELETE_FAILED")
}

func TestCDKsOwnHandlersAreImitated(t *testing.T) {
	u := startServing(t)
	deploy := func(stack, region, version string, fragments ...string) {
		t.Helper()
		text, err := os.ReadFile("../../testdata/cdk/" + version + "/" + stack + ".template.json")
		if err != nil {
			t.Fatal(err)
		}
		u.cfg.Region = region
		if version == "exports-two" {
			err = u.create(stack, string(text))
		} else {
			_, err = cloudformation.NewFromConfig(u.cfg).UpdateStack(t.Context(), &cloudformation.UpdateStackInput{StackName: &stack, TemplateBody: new(string(text))})
		}
		u.operated(err, append(fragments, "Stand-in", "No live resource")...)
	}
	const second = "/cdk/exports/consumer/produceruseast1FnGetAttQueue26CB7866FArn7A139025"
	expectSecond := func(wantTags int) {
		t.Helper()
		out, err := ssm.NewFromConfig(u.cfg).ListTagsForResource(t.Context(), &ssm.ListTagsForResourceInput{ResourceType: "Parameter", ResourceId: new(second)})
		if value := u.parameter(second); err != nil || len(out.TagList) != wantTags || !strings.Contains(value, ":producer-Queue2") {
			t.Fatalf("the second export is %q with the tags %v (%v), want its queue's ARN and %d tags", value, out, err, wantTags)
		}
	}

	deploy("producer", east, "exports-two")
	deploy("consumer", west, "exports-two", "Custom::CrossRegionExportReader    CREATE_COMPLETE")
	expectSecond(1)
	deploy("consumer", west, "exports-one")
	expectSecond(0)
	deploy("producer", east, "exports-one")
	u.cfg.Region = west
	if u.parameter(second) != "" {
		t.Error("the second export is still there")
	}
}

// emptyZip holds a Linux program that does nothing, built from handlers/exportwriter of a module.
func emptyZip(ctx context.Context, dir, modulePath string) ([]byte, error) {
	source := filepath.Join(dir, "handlers", "exportwriter")
	if err := os.MkdirAll(source, 0o755); err != nil {
		return nil, err
	}
	for name, text := range map[string]string{"go.mod": "module " + modulePath, "handlers/exportwriter/main.go": "package main\nfunc main() {}"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags", "-s -w", "-o", "bootstrap")
	build.Dir, build.Env = source, append(os.Environ(), "GOOS=linux", "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	program, err := os.ReadFile(filepath.Join(source, "bootstrap"))
	if err != nil {
		return nil, err
	}
	return bundle.Zip(program)
}

// The uploaded program is empty, so an export can only come from the sandbox's own copy of the writer.
func TestOurZipsRunOurHandlersWithoutBeingExecuted(t *testing.T) {
	u := startServing(t)
	for name, c := range map[string]struct{ module, printed, value string }{
		"ours":   {module, "CREATE_COMPLETE", "written"},
		"theirs": {"example.com/theirs", "Stand-in", ""},
	} {
		data, err := emptyZip(t.Context(), t.TempDir(), c.module)
		if err == nil {
			_, err = s3.NewFromConfig(u.cfg).PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("code"), Key: &name, Body: strings.NewReader(string(data))})
		}
		if err != nil {
			t.Fatal(err)
		}
		u.operated(u.create(name, fmt.Sprintf(`
Resources:
  Function: {Type: AWS::Lambda::Function, Properties: {Timeout: 900, Code: {S3Bucket: code, S3Key: %[1]s}}}
  Exports: {Type: Custom::Exports, Properties: {ServiceToken: !GetAtt Function.Arn, WriterProps: {exports: {/%[1]s: written}}}}
`, name)), c.printed)
		if got := u.parameter("/" + name); got != c.value {
			t.Errorf("with %s, the export is %q, want %q", name, got, c.value)
		}
	}
}
