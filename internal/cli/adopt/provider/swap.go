package provider

import (
	"cmp"
	"slices"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/assembly"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

var handlerFor = map[string]string{catalogue.ExportWriterType: catalogue.ExportWriter, catalogue.ExportReaderType: catalogue.ExportReader}

// provider is a function, with the custom resources that it serves.
type provider struct {
	in                 *assembly.Template
	logicalID, handler string
	function           *template.Node
	served             []*template.Node
}

// providersIn leaves out resources whose token comes from elsewhere, such as our provider stack.
func providersIn(t *assembly.Template) ([]*provider, error) {
	var providers []*provider
	resources := t.Root.Get("Resources")
	for _, resource := range resources.All() {
		handler, logicalID := handlerFor[resource.Get("Type").Str()], assembly.ProviderOf(resource.Get("Properties"))
		if handler == "" || resources.Get(logicalID, "Type").Str() != "AWS::Lambda::Function" {
			continue
		}
		i := slices.IndexFunc(providers, func(p *provider) bool { return p.logicalID == logicalID })
		if i < 0 {
			i = len(providers)
			providers = append(providers, &provider{in: t, logicalID: logicalID, handler: handler, function: resources.Get(logicalID)})
		}
		providers[i].served = append(providers[i].served, resource)
	}
	if len(providers) == 0 {
		return nil, nil
	}
	for logicalID, resource := range resources.All() {
		for _, p := range providers {
			if assembly.ProviderOf(resource.Get("Properties")) == p.logicalID && handlerFor[resource.Get("Type").Str()] != p.handler {
				return nil, t.Errorf(resource, "%s also serves %s, which our %s can't", p.logicalID, logicalID, p.handler)
			}
		}
	}
	return providers, nil
}

// Options says how to swap.
type Options struct {
	// Warn makes Warn the writer's default, instead of Fail.
	Warn bool
	// RolesReady means that roles from outside the template already have our policy.
	RolesReady bool
}

// Swap gives each of CDK's writer and reader functions our code, and its role our policy.
func Swap(app *assembly.Assembly, code *Installer, options Options) error {
	var foreignRoles []string
	serves := map[*assembly.Asset]string{}
	for _, s := range app.Stacks {
		for _, t := range s.Templates() {
			providers, err := providersIn(t.Template)
			if err != nil {
				return err
			}
			for _, p := range providers {
				asset := s.Assets.At(p.function.Get("Properties", "Code", "S3Key"))
				switch other := serves[asset]; {
				case asset == nil && RunsOurCode(p.function):
					continue // an earlier run put it back as it is deployed
				case asset == nil:
					return t.Errorf(p.function, "the code of %s is in no asset manifest; the stack needs DefaultStackSynthesizer or one like it, not the legacy one", p.logicalID)
				case other != "" && other != p.handler:
					return t.Errorf(p.function, "%s shares its code asset with a function for %s", p.logicalID, other)
				}
				serves[asset] = p.handler
				if err := cmp.Or(code.replace(s, t, p.logicalID, p.handler, asset), p.setOnInUse(options.Warn), p.widenRole()); err != nil {
					return err
				}
				if p.role() == nil && !options.RolesReady {
					foreignRoles = append(foreignRoles, p.describeForeignRole(s.Path+t.Path))
				}
			}
		}
	}
	return foreignRolesError(foreignRoles)
}

func (p *provider) setOnInUse(warn bool) error {
	if p.handler != catalogue.ExportWriter {
		return nil
	}
	variables := p.function.Get("Properties")
	for _, key := range []string{"Environment", "Variables"} {
		if variables.Get(key) == nil {
			variables.Set(key, template.NewMap())
		}
		variables = variables.Get(key)
		if _, _, computed := variables.Intrinsic(); computed || !variables.Is(template.Map) {
			return p.in.Errorf(variables, "the %s of %s must be a plain map, for ON_IN_USE to be set in it", key, p.logicalID)
		}
	}
	onInUse := "Fail"
	if warn {
		onInUse = "Warn"
	}
	variables.Set("ON_IN_USE", template.NewString(onInUse))
	return nil
}
