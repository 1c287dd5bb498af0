package keep

import (
	"regexp"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/exports"
)

var secondNameSuffix = regexp.MustCompile(`-cfnh\d+$`)

// measureValues tells adopt how long the deployed cross-region values are, so that a reader
// which its estimates left too full is split. A value moves between an export's first name
// and its second names, so each of them counts as the longest.
func (k *keeper) measureValues() {
	firstName := func(l model.Link) model.Link {
		l.Name = secondNameSuffix.ReplaceAllString(l.Name, "")
		return l
	}
	longest := map[model.Link]int{}
	for _, export := range k.analysis.Exports {
		if export.Via == model.Parameter && export.ValueKnown {
			longest[firstName(export.Link)] = max(longest[firstName(export.Link)], readers.TextBytes(export.Value))
		}
	}
	for _, export := range k.analysis.Exports {
		if bytes, known := longest[firstName(export.Link)]; known {
			k.editor.SetValueBytes(export.Producer.Source, exports.Key{Region: export.Region, Name: export.Name}, bytes)
		}
	}
}
