// Package realsam puts SAM's own translator in the place of the stack driver's imitation.
package realsam

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/cfnhandlers/cfnhandlers/conformance/internal/tools"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// Transforms returns a value for a stack driver's Transforms.
func Transforms(t testing.TB) map[string]stackdriver.Transform {
	translate := func(root, parameters *template.Node) (*template.Node, error) {
		cmd := tools.SAMPython(t, tools.Path(t, "conformance/internal/realsam/translate.py"))
		var complaints strings.Builder
		cmd.Stdin, cmd.Stderr = bytes.NewReader(template.NewList(root, parameters).JSON()), &complaints
		translated, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("%w\n%s", err, &complaints)
		}
		return template.ParseJSON(translated)
	}
	return map[string]stackdriver.Transform{"AWS::Serverless-2016-10-31": translate}
}
