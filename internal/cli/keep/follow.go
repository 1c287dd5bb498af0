package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/readers"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/cli/check"
)

func sameExport(a, b model.Link) bool {
	return a.Via == b.Via && a.Meets(b) && strings.TrimPrefix(a.Name, "/") == strings.TrimPrefix(b.Name, "/")
}

// follow has the app's consumers of an export read another name. It returns those that can't be deployed after the producer.
func (k *keeper) follow(export *check.Export, name string) (leftBehind []string, err error) {
	for _, consumer := range k.analysis.Stacks {
		if !consumer.Imports(export.Link) {
			continue
		}
		if !k.order(export.Producer, consumer) {
			// A resource that was only put back is on its way out, and can stay with the old value.
			if k.synthesized[consumer.Source].Imports(export.Link) {
				leftBehind = append(leftBehind, consumer.String()+", which is deployed before it")
			}
			continue
		}
		for _, t := range consumer.Templates {
			if err := k.followIn(t, export.Link, name); err != nil {
				return nil, err
			}
		}
	}
	return leftBehind, nil
}

// order has a consumer deployed after a producer, and reports false if the producer needs the consumer.
func (k *keeper) order(producer, consumer *model.Stack) bool {
	if consumer.Source.Manifest == producer.Source.Manifest {
		return consumer.Source.DeployAfter(producer.Source)
	}
	// A manifest can't order stages. The user has had to since the import was new, and the wrong order only rolls back.
	note := fmt.Sprintf("Deploy %s before %s, which is in another stage.", producer.Source.Path, consumer.Source.Path)
	if !slices.Contains(k.stageNotes, note) {
		k.stageNotes = append(k.stageNotes, note)
	}
	return true
}

func (k *keeper) followIn(t *model.Template, l model.Link, name string) error {
	// The reader returns the new value under the old key, so no expression in the consumer changes.
	for _, reader := range t.Readers {
		for _, i := range readers.Imports(t.File.Root.Get("Resources", reader.LogicalID)) {
			if reader.Stock || !sameExport(reader.Attributes[i.Key], l) {
				continue
			}
			file, err := k.edit(t.Stack, t.Path)
			if err != nil {
				return err
			}
			readers.Fetch(file.Root.Get("Resources", reader.LogicalID), readers.Import{Key: i.Key, Name: name})
		}
	}
	return k.rewrite(t, func(n *template.Node) bool { return imports(t, n, l) }, func(n *template.Node) {
		n.Set("Fn::ImportValue", template.NewString(name))
	})
}

func imports(t *model.Template, n *template.Node, l model.Link) bool {
	imported, ok := t.ImportOf(n)
	return ok && sameExport(imported, l)
}

// followOutput serves those who read a pinned output by its key: a parent stack, or a weak reference.
func (k *keeper) followOutput(export *check.Export, key string) error {
	t, oldKey := export.After.Template, export.After.OutputKey
	if t.Parent != nil {
		old := template.Reference{Name: nestedID(t), Attribute: "Outputs." + oldKey}
		readsOld := func(n *template.Node) bool {
			ref, _ := n.Attribute()
			return ref == old
		}
		return k.rewrite(t.Parent, readsOld, func(n *template.Node) {
			n.Set("Fn::GetAtt", template.NewList(template.NewString(old.Name), template.NewString("Outputs."+key)))
		})
	}
	weak := export.Link
	weak.Via, weak.Name = model.Output, export.Producer.Ref.Name+"/"+oldKey
	for _, consumer := range k.analysis.Stacks {
		if !consumer.Imports(weak) || !k.order(export.Producer, consumer) {
			continue
		}
		for _, t := range consumer.Templates {
			err := k.rewrite(t, func(n *template.Node) bool { return imports(t, n, weak) }, func(n *template.Node) {
				n.Get("Fn::GetStackOutput").Set("OutputName", template.NewString(key))
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// rewrite changes the nodes that match in a template's next version.
func (k *keeper) rewrite(t *model.Template, matches func(*template.Node) bool, change func(*template.Node)) error {
	find := func(root *template.Node) (found []*template.Node) {
		root.Walk(func(n *template.Node) {
			if matches(n) {
				found = append(found, n)
			}
		})
		return found
	}
	if len(find(nextTemplate(t.Stack, t.Path).Root)) == 0 {
		return nil
	}
	file, err := k.edit(t.Stack, t.Path)
	if err != nil {
		return err
	}
	for _, n := range find(file.Root) {
		change(n)
	}
	return nil
}
