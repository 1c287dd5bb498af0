package fakecdk

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

const bucket = "cdk-assets"

func hashOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// Synth writes the app's assembly to a folder.
func (a App) Synth(dir string) error {
	s := synthesize(a)
	if s.refusal != nil {
		return s.refusal
	}
	var errs []error
	write := func(name string, root *template.Node) string {
		name = filepath.Join(dir, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, root.JSON(), 0o644))
		return hashOf(string(root.JSON()))
	}
	manifest := func() *template.Node { return template.NewMap().Set("version", text("55.0.0")) }
	if a.Stage != "" {
		outer := manifest()
		outer.Ensure("artifacts", a.Stage).Set("type", text("cdk:cloud-assembly")).Ensure("properties").Set("directoryName", text("assembly-"+a.Stage))
		write("manifest.json", outer)
		dir = filepath.Join(dir, "assembly-"+a.Stage)
	}

	inner := manifest()
	for _, stack := range a.Stacks {
		assets, root := manifest(), s.at(place{stack: stack.Name})
		// Like CDK, it publishes equal content once, from the first file that has it.
		publish := func(source, key string) string {
			if asset := assets.Ensure("files", key[:len(key)-len(filepath.Ext(key))]); asset.Get("source") == nil {
				asset.Ensure("source").Set("path", text(source))
				asset.Ensure("destinations", "only").Set("bucketName", text(bucket)).Set("objectKey", text(key))
			}
			return bucket + "/" + key
		}
		for logicalID, resource := range root.Get("Resources").All() {
			if key := resource.Get("Properties", "Code", "S3Key"); key != nil {
				publish("asset.provider", key.Text)
			}
			if nested := s.templates[place{stack.Name, logicalID}]; nested != nil {
				name := stack.Name + logicalID + ".nested.template.json"
				resource.Get("Properties").Set("TemplateURL", text("https://s3."+stack.Region+".amazonaws.com/"+publish(name, write(name, nested)+".json")))
			}
		}
		name := stack.Name + ".template.json"
		url := "s3://" + publish(name, write(name, root)+".json")
		write(stack.Name+".assets.json", assets)

		inner.Ensure("artifacts", stack.Name+".assets").Set("type", text("cdk:asset-manifest")).Ensure("properties").Set("file", text(stack.Name+".assets.json"))
		needs := template.NewList(text(stack.Name + ".assets"))
		for _, need := range s.needs[stack.Name] {
			needs.Items = append(needs.Items, text(need))
		}
		artifact := inner.Ensure("artifacts", stack.Name).Set("type", text("aws:cloudformation:stack")).Set("dependencies", needs)
		artifact.Set("environment", text("aws://"+stack.account()+"/"+stack.Region)).Set("displayName", text(filepath.ToSlash(filepath.Join(a.Stage, stack.Name))))
		artifact.Ensure("properties").Set("templateFile", text(name)).Set("stackTemplateAssetObjectUrl", text(url)).
			Set("assumeRoleArn", text(stack.bootstrapRole("deploy"))).Set("cloudFormationExecutionRoleArn", text(stack.bootstrapRole("cfn-exec"))).
			Ensure("lookupRole").Set("arn", text(stack.bootstrapRole("lookup")))
	}
	write("manifest.json", inner)
	return errors.Join(errs...)
}
