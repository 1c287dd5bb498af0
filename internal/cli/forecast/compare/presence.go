package compare

import (
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/model"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Presence compares what decides whether an export exists under its name, apart from its value.
// The difference is that of a computed name. The unseen inputs are those of the name and of the conditions.
func (a *App) Presence(before, after *model.Declaration) Result {
	comparison := a.Templates(before.Template, after.Template)
	result := comparison.unseenInCondition(after.Condition())
	if after.Computed {
		result = result.and(comparison.Values(before.NameExpression, after.NameExpression))
	}
	for old, next := before.Template, after.Template; next.Parent != nil; old, next = old.Parent, next.Parent {
		result = result.and(a.Templates(old.Parent, next.Parent).unseenInCondition(next.Condition()))
	}
	return result
}

// unseenInCondition returns the inputs that could turn a condition without showing in the templates.
func (c *Comparison) unseenInCondition(name *template.Node) Result {
	if name == nil {
		return Result{}
	}
	outcome := template.Call("Fn::If", name, template.NewString("true"), template.NewString("false"))
	return Result{Unseen: c.Values(outcome, outcome).Unseen}
}
