package model

import (
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// ReadsAsText reports whether a text of this deployed stack equals a local one, allowing for the characters that GetTemplate loses.
func (s *Stack) ReadsAsText(deployed, local string) bool {
	return deployed == local || s.Flattened && strings.Contains(deployed, "?") && template.Flatten(deployed) == template.Flatten(local)
}

// ReadsAs is [Stack.ReadsAsText] for nodes.
func (s *Stack) ReadsAs(deployed, local *template.Node) bool {
	return deployed.EqualFunc(local, s.ReadsAsText)
}
