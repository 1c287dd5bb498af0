package cfnresponse_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheCoreLinksNoServiceClient(t *testing.T) {
	deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "./cfnresponsetest").Output()
	if err != nil || !strings.Contains(string(deps), "aws-lambda-go") {
		t.Fatalf("go list: %v\n%s", err, deps)
	}
	if strings.Contains(string(deps), "aws-sdk-go") {
		t.Errorf("the SDK is among:\n%s", deps)
	}
}
