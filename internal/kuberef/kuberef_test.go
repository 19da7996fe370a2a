package kuberef

import "testing"

func TestSharesConfigMap(t *testing.T) {
	in := func(namespace, name string) Scope { return Scope{ConfigMap: &Ref{Namespace: namespace, Name: name}} }
	without := Scope{Namespaces: []string{"serving"}}
	for _, c := range []struct {
		name string
		a, b Scope
		want bool
	}{
		{"the same", in("serving", "config"), in("serving", "config"), true},
		{"another name", in("serving", "config"), in("serving", "other"), false},
		{"another namespace", in("serving", "config"), in("staging", "config"), false},
		{"one has none", in("serving", "config"), without, false},
		{"neither has one", without, without, false},
	} {
		if c.a.SharesConfigMap(c.b) != c.want || c.b.SharesConfigMap(c.a) != c.want {
			t.Errorf("%s: want %t in both directions", c.name, c.want)
		}
	}
}
