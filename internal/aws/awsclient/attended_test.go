package awsclient_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
)

func TestAPersonIsToldOfThrottlingAndOfTheirOwnRole(t *testing.T) {
	for caller, want := range map[string]string{
		"User: arn:aws:sts::123456789012:assumed-role/Deployer/ci": "for the role Deployer",
		"User: arn:aws:iam::123456789012:user/build":               "for the user build",
		"The caller": "for your own role",
	} {
		synctest.Test(t, func(t *testing.T) {
			code, waits := "ThrottlingException", ""
			answer := smithyhttp.ClientDoFunc(func(*http.Request) (*http.Response, error) {
				body := fmt.Sprintf(`{"__type": %q, "message": "%s is not authorized"}`, code, caller)
				code = "AccessDeniedException"
				return &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
			})
			cfg := awsclient.Tune(aws.Config{Region: "us-east-1", HTTPClient: answer})
			cfg = awsclient.Attended(cfg, func(service, operation string) { waits += service + " " + operation })
			_, err := ssm.NewFromConfig(cfg).GetParameters(t.Context(), &ssm.GetParametersInput{Names: []string{"/a"}})
			err = awsclient.Explain(err, "reading /a", awsclient.Allow("ssm:GetParameters", "ParameterPrefixes"))
			if waits != "SSM GetParameters" || !awsclient.Denied(err) || !strings.HasSuffix(err.Error(), "; allow ssm:GetParameters on it, "+want) {
				t.Errorf("it waited for %q, and the error is %v", waits, err)
			}
		})
	}
}
