package assembly

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/samconfig"
)

// The Serverless Framework's files. Its package also has a template that only creates the stack's bucket.
const (
	serverlessProject  = "serverless.yml"
	serverlessFolder   = ".serverless"
	serverlessTemplate = "cloudformation-template-update-stack.json"
	// ServerlessState names the stack, and has the copy of the template that "serverless deploy --package" deploys.
	ServerlessState = "serverless-state.json"
)

// serverlessPackage returns the folder, or the .serverless in it, if that is what "serverless package" wrote.
func (l *loader) serverlessPackage(dir string) string {
	for _, candidate := range []string{dir, path.Join(dir, serverlessFolder)} {
		if l.has(candidate, serverlessTemplate) {
			return candidate
		}
	}
	if l.has(dir, serverlessProject) {
		name := path.Join(dir, serverlessProject)
		l.passOver(name, l.location(name)+`: it has no `+serverlessFolder+` beside it; run "serverless package" first`)
	}
	return ""
}

func (l *loader) serverlessStack(dir string) error {
	t, err := l.template(path.Join(dir, serverlessTemplate), Assets{}, 0)
	if err != nil {
		return err
	}
	var config samconfig.Config
	if l.has(dir, ServerlessState) {
		state, err := l.file(path.Join(dir, ServerlessState))
		if err != nil {
			return err
		}
		service, provider := state.Root.Get("service", "service").Str(), state.Root.Get("service", "provider")
		if service == "" {
			return state.Errorf(state.Root, "service.service is missing; run \"serverless package\" again")
		}
		// These are the framework's defaults.
		config.StackName = cmp.Or(provider.Get("stackName").Str(), service+"-"+cmp.Or(provider.Get("stage").Str(), "dev"))
		config.Region = cmp.Or(provider.Get("region").Str(), "us-east-1")
		config.Parameters = map[string]string{}
		for _, parameter := range provider.Get("stackParameters").List() {
			if value := parameter.Get("ParameterValue"); value != nil {
				config.Parameters[parameter.Get("ParameterKey").Str()] = value.Str()
			}
		}
	}
	s := stacksOf(t)[0]
	s.belongTo(strings.TrimSuffix(strings.TrimSuffix(dir, serverlessFolder), "/"), &config)

	entries, err := fs.ReadDir(l.root.FS(), dir)
	for _, entry := range entries {
		if entry.Type().IsRegular() && entry.Name() != serverlessTemplate && !strings.HasPrefix(entry.Name(), ".") {
			s.Companions = append(s.Companions, l.location(path.Join(dir, entry.Name())))
		}
	}
	l.Stacks = append(l.Stacks, s)
	return InFile(l.location(dir), err)
}
