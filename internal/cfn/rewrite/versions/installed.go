package versions

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

// TokenSuffix follows the provider stack's name in the export of the version publisher's token.
const TokenSuffix = "-VersionPublisher"

// InstalledToken returns the ServiceToken of the version publisher in a provider stack.
func InstalledToken(providerStack string) *template.Node {
	return template.NewMap().Set("Fn::ImportValue", template.NewString(providerStack+TokenSuffix))
}

// MacroStack returns the provider stack whose macro the template lists under Transform, or "".
func MacroStack(root *template.Node) string {
	for _, transform := range root.Get("Transform").List() {
		if stack, ours := strings.CutSuffix(transform.MacroName(), catalogue.MacroSuffix); ours {
			return stack
		}
	}
	return ""
}
