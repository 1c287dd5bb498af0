// Package cdkcli finds out which command of the CDK CLI is running the app, with
// which flags and for which stacks. The CLI tells an app little of that, so its own command line is read.
package cdkcli

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/templatefile"
)

// Purpose is what a command does with the assembly.
type Purpose int

// The purposes.
const (
	// Deploys is also the purpose of synth and diff, and of an app that no CLI runs.
	Deploys Purpose = iota
	// DeploysNothing is that of ls, rollback and the like.
	DeploysNothing
	// Destroys is that of destroy.
	Destroys
	// Refactors and Imports refuse an app that has any other change than their own.
	Refactors
	Imports
)

var purposes = map[string]Purpose{
	"deploy": Deploys, "watch": Deploys, "diff": Deploys, "synth": Deploys, "synthesize": Deploys, "publish-assets": Deploys,
	"destroy": Destroys, "refactor": Refactors, "import": Imports,
	"list": DeploysNothing, "ls": DeploysNothing, "rollback": DeploysNothing, "bootstrap": DeploysNothing, "gc": DeploysNothing,
	"flags": DeploysNothing, "validate": DeploysNothing, "diagnose": DeploysNothing, "drift": DeploysNothing,
	"metadata": DeploysNothing, "orphan": DeploysNothing,
}

// Command is one run of the CDK CLI.
type Command struct {
	// Name is such as "deploy", or "" if no command line was found.
	Name    string
	Purpose Purpose
	// Patterns select the stacks, unless All does. Without Exclusively, the CLI adds those that they need, or that need them.
	Patterns         []string
	All, Exclusively bool
	// Hotswaps means that it updates functions directly, and passes over whatever else has changed.
	Hotswaps bool
	Profile  string
	// Parameters are by KEY or STACK:KEY.
	Parameters map[string]string
}

func (c Command) String() string {
	if c.Name == "" {
		return "a cdk command"
	}
	return `"cdk ` + c.Name + `"`
}

// maxAncestors allows for shells, package managers and version managers between the CLI and us.
const maxAncestors = 20

// Running returns the command that runs this process as its app.
func Running() Command {
	c, found := fromAncestors()
	if !found {
		c = fromContext()
	}
	// The CLI sets this for every app. Without it, cdk.json is nobody's settings.
	if os.Getenv("CDK_CLI_VERSION") != "" {
		home, _ := os.UserHomeDir()
		c.Profile = cmp.Or(c.Profile, profileIn("cdk.json"), profileIn(filepath.Join(home, ".cdk.json")))
	}
	return c
}

func fromAncestors() (Command, bool) {
	p, err := process.NewProcess(int32(os.Getppid()))
	for i := 0; err == nil && i < maxAncestors; i++ {
		words, _ := p.CmdlineSlice() // one that can't be read isn't the CLI, which runs as this user
		if c, found := Parse(words, os.Getenv); found {
			return c, true
		}
		p, err = p.Parent()
	}
	return Command{}, false
}

func profileIn(settings string) string {
	root, _ := templatefile.Load(settings) // the CLI has read it already, or it isn't there
	return root.Get("profile").Str()
}

// fromContext serves a program that uses the CLI as a library. The app is told which stacks to get ready:
// "**" for a deploy, the user's patterns with --exclusively, and none for other commands.
func fromContext() Command {
	var context struct {
		Stacks []string `json:"aws:cdk:bundling-stacks"`
	}
	overflow, _ := os.ReadFile(os.Getenv("CONTEXT_OVERFLOW_LOCATION_ENV"))
	for _, text := range [][]byte{[]byte(os.Getenv("CDK_CONTEXT_JSON")), overflow} {
		_ = json.Unmarshal(text, &context) // without it, every stack counts as deployed
	}
	if context.Stacks != nil && len(context.Stacks) == 0 {
		return Command{Purpose: DeploysNothing}
	}
	return Command{Patterns: context.Stacks, Exclusively: context.Stacks != nil}
}

// Parse reads a process's command line, and the variables that stand for flags, such as CDK_PROFILE.
// It reports false for any other program than the CDK CLI.
func Parse(words []string, getenv func(string) string) (Command, bool) {
	program := slices.IndexFunc(words, func(word string) bool {
		name := word[strings.LastIndexAny(word, `/\`)+1:]
		return slices.Contains([]string{"cdk", "aws-cdk", "cdklocal"}, strings.TrimSuffix(name, filepath.Ext(name)))
	})
	if program < 0 {
		return Command{}, false
	}
	arguments, flags := splitFlags(words[program+1:])
	if len(arguments) == 0 {
		return Command{}, false
	}
	purpose, known := purposes[arguments[0]]
	value := func(flag string) string {
		if values := flags[normalized(flag)]; len(values) > 0 {
			return values[len(values)-1]
		}
		return getenv("CDK_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")))
	}
	c := Command{
		Name: arguments[0], Purpose: purpose, Patterns: arguments[1:], Profile: value("profile"),
		All: value("all") == "true", Exclusively: value("exclusively") == "true", Parameters: map[string]string{},
	}
	if c.Name == "deploy" || c.Name == "watch" {
		watches, chosen := c.Name == "watch" || value("watch") == "true", value("hotswap")+value("hotswap-fallback") != ""
		c.Hotswaps = value("hotswap") == "true" || watches && !chosen
	}
	for _, parameter := range flags["parameters"] {
		// For an empty value, the CLI keeps the previous one.
		if key, value, _ := strings.Cut(parameter, "="); value != "" {
			c.Parameters[key] = value
		}
	}
	return c, known
}
