// Package kuberef names Kubernetes objects, for code that must not import a cluster's client.
package kuberef

// Ref names an object whose kind is known.
type Ref struct {
	Namespace string `yaml:"namespace"`
	Name      string `yaml:"name"`
}

func (r Ref) String() string { return r.Namespace + "/" + r.Name }

// Object names an object of any kind.
type Object struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Namespace  string `yaml:"namespace"`
	Name       string `yaml:"name"`
}

// Scope is the part of a cluster that belongs to an environment.
type Scope struct {
	Namespaces []string
	// ConfigMap is nil where there is no controller's configuration.
	ConfigMap *Ref
}

// SharesConfigMap reports whether two scopes name the same ConfigMap.
func (s Scope) SharesConfigMap(other Scope) bool {
	return s.ConfigMap != nil && other.ConfigMap != nil && *s.ConfigMap == *other.ConfigMap
}
