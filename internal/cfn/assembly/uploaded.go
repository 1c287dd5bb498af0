package assembly

import (
	"crypto/sha256"
	"fmt"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// maxUploaded is far beyond any real app's nested stacks, and ends a template that nests itself.
const maxUploaded = 500

// ReadUploaded adds the nested templates that packaging has replaced by a URL.
// Where download returns nothing, that nested stack stays unread.
func (a *Assembly) ReadUploaded(download func(s *Stack, url string) []byte) error {
	count := 0
	var read func(s *Stack, t *Template) error
	read = func(s *Stack, t *Template) error {
		for logicalID, resource := range t.Root.Get("Resources").All() {
			url := NestedURL(resource)
			if t.Nested[logicalID] != nil || !url.Is(template.String) {
				continue
			}
			if count++; count > maxUploaded {
				return t.Errorf(url, "it is nested within itself, or there are more than %d nested stacks", maxUploaded)
			}
			data := download(s, url.Text)
			if data == nil {
				continue
			}
			root, err := templatefile.Parse(url.Text, data)
			if err != nil {
				return err
			}
			name := fmt.Sprintf("%s.cfnh-%.8x.nested.template", StackNameOf(s.Template.Name), sha256.Sum256([]byte(t.Name+"/"+logicalID)))
			t.Nested[logicalID] = &Template{File: &File{Name: name, Location: url.Text, Root: root, Original: data}, Nested: map[string]*Template{}, Uploaded: true}
			if err := read(s, t.Nested[logicalID]); err != nil {
				return err
			}
		}
		return nil
	}
	for _, s := range a.Stacks {
		for _, t := range s.Templates() {
			if err := read(s, t.Template); err != nil {
				return err
			}
		}
	}
	return nil
}
