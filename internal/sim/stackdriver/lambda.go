package stackdriver

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// functionName takes a function's name or ARN, with or without a qualifier.
func functionName(nameOrARN string) string {
	if _, rest, isARN := strings.Cut(nameOrARN, ":function:"); isARN {
		nameOrARN = rest
	}
	name, _, _ := strings.Cut(nameOrARN, ":")
	return name
}

// writeFunction returns the function's ARN.
func (s *stack) writeFunction(r, old *resource) string {
	const longestName = 64
	r.id = r.id[max(len(r.id)-longestName, 0):]
	r.name = r.id
	versioned := func(r *resource) *template.Node {
		return without(without(r.properties, "Tags"), "ReservedConcurrentExecutions")
	}
	if old != nil && versioned(r).Equal(versioned(old)) {
		return old.attributes["Arn"]
	}
	var run awssim.Runner
	if s.driver.Code != nil {
		run = s.driver.Code(r.logicalID, r.properties)
	}
	return s.cloud.EditFunction(s.region, r.id, func(f *awssim.Function) { configure(f, r.properties, run) })
}

// configure carries the template's settings over to what GetFunction shows.
func configure(f *awssim.Function, props *template.Node, run awssim.Runner) {
	for _, key := range []string{"Runtime", "Handler", "Role", "Description"} {
		f.Config[key] = props.Get(key).Str()
	}
	for _, key := range []string{"Environment", "DeadLetterConfig", "TracingConfig", "LoggingConfig", "FileSystemConfigs", "SnapStart"} {
		f.Config[key] = props.Get(key)
	}
	number := func(fallback int, path ...string) int {
		n, _ := strconv.Atoi(props.Get(path...).Str())
		return cmp.Or(n, fallback)
	}
	f.Config["MemorySize"], f.Config["Timeout"] = number(128, "MemorySize"), number(3, "Timeout")
	f.Config["EphemeralStorage"] = map[string]int{"Size": number(512, "EphemeralStorage", "Size")}
	f.Config["Architectures"] = cmp.Or(props.Get("Architectures"), template.Split("x86_64", ","))
	f.Config["KMSKeyArn"] = props.Get("KmsKeyArn")
	f.Config["VpcConfig"] = map[string][]string{
		"SubnetIds": props.Get("VpcConfig", "SubnetIds").Strings(), "SecurityGroupIds": props.Get("VpcConfig", "SecurityGroupIds").Strings(),
	}
	var layers []map[string]string
	for _, arn := range props.Get("Layers").Strings() {
		layers = append(layers, map[string]string{"Arn": arn})
	}
	f.Config["Layers"] = layers
	delete(f.Config, "DurableConfig")
	if props.Get("DurableConfig") != nil {
		f.Config["DurableConfig"] = map[string]int{"ExecutionTimeout": number(0, "DurableConfig", "ExecutionTimeout")}
	}
	f.Run, f.Timeout = run, time.Duration(number(3, "Timeout"))*time.Second
	f.SetCode(string(cmp.Or(props.Get("Code"), template.NewMap()).JSON()))
}

// editFunctionOf edits the function that a version or an alias belongs to, and returns its ARN.
func (e Environment) editFunctionOf(r *resource, edit func(*awssim.Function) error) (arn string, err error) {
	name := functionName(r.properties.Get("FunctionName").Str())
	if e.cloud.Function(e.region, name) == nil {
		return "", fmt.Errorf("Function not found: %s", name)
	}
	arn = e.cloud.EditFunction(e.region, name, func(f *awssim.Function) { err = edit(f) })
	return arn, err
}

func (s *stack) publishVersion(r *resource) error {
	var number string
	arn, err := s.editFunctionOf(r, func(f *awssim.Function) error {
		var description *string
		if given := r.properties.Get("Description"); given != nil {
			description = new(given.Str())
		}
		before := len(f.Versions)
		number = strconv.Itoa(f.Publish(description).Number)
		if len(f.Versions) == before {
			return fmt.Errorf("A version for this Lambda function exists ( %s ). Modify the function to create a new version.", number)
		}
		return nil
	})
	r.id = arn + ":" + number
	r.attributes = map[string]string{"Version": number, "FunctionArn": r.id}
	return err
}

func (s *stack) pointAlias(r *resource) error {
	name, target := r.properties.Get("Name").Str(), r.properties.Get("FunctionVersion").Str()
	arn, err := s.editFunctionOf(r, func(f *awssim.Function) error {
		number, _ := strconv.Atoi(target)
		if target != "$LATEST" && f.Version(number) == nil {
			return fmt.Errorf("Function not found: it has no version %s", target)
		}
		f.Aliases[name] = []int{number}
		for _, weighted := range r.properties.Get("RoutingConfig", "AdditionalVersionWeights").List() {
			second, _ := strconv.Atoi(weighted.Get("FunctionVersion").Str())
			f.Aliases[name] = append(f.Aliases[name], second)
		}
		return nil
	})
	if err == nil {
		r.id = arn + ":" + name
		r.attributes = map[string]string{"AliasArn": r.id}
	}
	return err
}

// attachToVersion makes a permission or an event source mapping show on the version that it names, if it names one.
func (e Environment) attachToVersion(r *resource, attached bool) {
	target := r.properties.Get("FunctionName").Str()
	number, _ := strconv.Atoi(target[strings.LastIndex(target, ":")+1:])
	// A function that no stack made has no versions to show it on.
	_, _ = e.editFunctionOf(r, func(f *awssim.Function) error {
		switch v := f.Version(number); {
		case v == nil:
		case r.typeName == permissionType:
			v.Policy = attached
		default:
			v.EventSource = attached
		}
		return nil
	})
}

// removeQualifier deletes a version or an alias. Both go with their function anyway.
func (e Environment) removeQualifier(r *resource) error {
	if e.cloud.Function(e.region, functionName(r.properties.Get("FunctionName").Str())) == nil {
		return nil
	}
	_, err := e.editFunctionOf(r, func(f *awssim.Function) error {
		if r.typeName == aliasType {
			delete(f.Aliases, r.properties.Get("Name").Str())
			return nil
		}
		number, _ := strconv.Atoi(r.attributes["Version"])
		return f.DeleteVersion(number)
	})
	return err
}
