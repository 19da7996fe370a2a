// Package config reads holdfast.yaml. Every error names the file, the line and
// the cure, and all errors in a file are reported together.
package config

import (
	"context"
	"os"
	"strings"

	"github.com/holdfast-release/holdfast/internal/compat"
	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/gitrepo"
	"github.com/holdfast-release/holdfast/internal/identity"
	"github.com/holdfast-release/holdfast/internal/inputs"
	"github.com/holdfast-release/holdfast/internal/repourl"
)

// Config is a checked configuration, with its defaults filled in.
type Config struct {
	Projects      []*Project      `yaml:"projects"`
	Notifications []*Notification `yaml:"notifications"`
	// File and Text are what it was read from.
	File string `yaml:"-"`
	Text string `yaml:"-"`
	// URL is where users reach Holdfast, for sign-in and for links in notifications.
	URL     string            `yaml:"url"`
	SignIn  *identity.People  `yaml:"signIn"`
	GitHub  *GitHub           `yaml:"github"`
	Actions *identity.Actions `yaml:"actions"`
}

// Project is what is released as one unit under one version.
type Project struct {
	Name       string       `yaml:"name"`
	Components []*Component `yaml:"components"`
	Lines      []*Line      `yaml:"lines"`
	WriteBack  *WriteBack   `yaml:"writeBack"`
	// Approvals is how many managers besides the proposer a release needs.
	Approvals      int    `yaml:"approvals"`
	AliasUnchanged string `yaml:"aliasUnchanged"`
	// Strict and BaseImage are the defaults of the components.
	Strict    bool   `yaml:"strict"`
	BaseImage string `yaml:"baseImage"`

	Environments  []*Environment        `yaml:"environments"`
	Compatibility compat.Rules          `yaml:"compatibility"`
	Upgrades      compat.Upgrades       `yaml:"upgrades"`
	RequiredTests []compat.Requirement  `yaml:"requiredTests"`
	ChangedValues []compat.ChangedValue `yaml:"changedValues"`
	// Depths has each component deeper than those that it needs.
	Depths map[string]int `yaml:"-"`
}

// Component is one image, built from one repository.
type Component struct {
	Name      string       `yaml:"name"`
	Repo      string       `yaml:"repo"`
	Branch    string       `yaml:"branch"`
	Auth      Auth         `yaml:"auth"`
	Image     string       `yaml:"image"`
	ConfigKey string       `yaml:"configKey"`
	Build     inputs.Build `yaml:"build"`
	Include   []string     `yaml:"include"`
	Exclude   []string     `yaml:"exclude"`
	Strict    *bool        `yaml:"strict"`
	Stamps    []string     `yaml:"stamps"`
	BaseImage string       `yaml:"baseImage"`
	Publish   Publish      `yaml:"publish"`
	// Lead marks the component that carries the product's version: the controller.
	Lead bool `yaml:"lead"`
	// Controller marks another component of which only one copy may be at work.
	Controller bool     `yaml:"controller"`
	Needs      []string `yaml:"needs"`
	Gates      []Gate   `yaml:"gates"`

	// Repository is Repo and Auth, ready for use.
	Repository `yaml:"-"`
}

// Rules returns the user's word on which files count.
func (c *Component) Rules() inputs.Rules {
	return inputs.Rules{Include: c.Include, Exclude: c.Exclude, Strict: *c.Strict}
}

// Auth says where a repository's credentials are. It never holds one.
type Auth struct {
	TokenEnv       string `yaml:"tokenEnv"`
	TokenFile      string `yaml:"tokenFile"`
	Username       string `yaml:"username"`
	CAFile         string `yaml:"caFile"`
	SSHKeyFile     string `yaml:"sshKeyFile"`
	KnownHostsFile string `yaml:"knownHostsFile"`
}

// Source returns a repository with these credentials.
func (a Auth) Source(location repourl.Location) gitrepo.Source {
	token := func(context.Context) (string, error) {
		token, err := secret(a.TokenEnv, a.TokenFile)
		if token != "" || err != nil {
			return token, err
		}
		if token = os.Getenv("HOLDFAST_GIT_TOKEN"); token == "" && location.Host() == "github.com" {
			token = defaultGitHubToken()
		}
		return strings.TrimSpace(token), nil
	}
	return gitrepo.Source{Location: location, Token: token, Username: a.Username, CAFile: a.CAFile, SSHKeyFile: a.SSHKeyFile, KnownHostsFile: a.KnownHostsFile}
}

// secret reads a secret from the variable or the file that is named, or returns "" if neither is.
func secret(variable, file string) (string, error) {
	switch {
	case variable != "":
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			return value, nil
		}
		return "", fault.Invalid.Errorf("the configuration takes a secret from $%s, which is not set", variable)
	case file != "":
		content, err := os.ReadFile(file)
		if err != nil {
			return "", fault.Invalid.Errorf("reading a secret: %w", err)
		}
		return strings.TrimSpace(string(content)), nil
	}
	return "", nil
}

// Project returns the project with a name.
func (c *Config) Project(name string) (*Project, error) {
	var names []string
	for _, project := range c.Projects {
		if project.Name == name {
			return project, nil
		}
		names = append(names, project.Name)
	}
	return nil, fault.NotFound.Errorf("there is no project %q: the configuration has %s", name, strings.Join(names, ", "))
}

// Component returns the component with a name.
func (p *Project) Component(name string) (*Component, error) {
	var names []string
	for _, component := range p.Components {
		if component.Name == name {
			return component, nil
		}
		names = append(names, component.Name)
	}
	return nil, fault.Invalid.Errorf("%s has no component %q: it has %s", p.Name, name, strings.Join(names, ", "))
}

// ByRepo groups the components by their repository's key.
func (p *Project) ByRepo() map[string][]*Component {
	groups := map[string][]*Component{}
	for _, component := range p.Components {
		groups[component.Source.Key()] = append(groups[component.Source.Key()], component)
	}
	return groups
}

// AliasFinal is the aliasUnchanged that gives a reused digest the tag of each final version too.
const AliasFinal = "final"
