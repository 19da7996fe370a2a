// Package access says who is acting, and what they may do.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// Role is a level of trust. Each role may do all that the ones before it may.
type Role string

// The roles.
const (
	Viewer  Role = "viewer"
	CI      Role = "ci"
	Manager Role = "manager"
	Admin   Role = "admin"
)

// Roles lists the roles, lowest first.
var Roles = []Role{Viewer, CI, Manager, Admin}

// ParseRole checks a role's name.
func ParseRole(name string) (Role, error) {
	if !slices.Contains(Roles, Role(name)) {
		return "", fault.Invalid.Errorf("%q is not a role: choose viewer, ci, manager or admin", name)
	}
	return Role(name), nil
}

// Actor is a person or a program, as the audit log names them.
type Actor struct {
	Name string
	Role Role
}

// System is Holdfast itself, carrying out what someone asked for.
var System = Actor{Name: "holdfast", Role: Admin}

// Has reports whether the actor has a role or a higher one.
func (a Actor) Has(role Role) bool { return slices.Index(Roles, a.Role) >= slices.Index(Roles, role) }

// Need refuses an actor whose role is too low for what they are doing.
func (a Actor) Need(role Role, doing string) error {
	if !a.Has(role) {
		return fault.Forbidden.Errorf("%s needs the role %s, and %s has the role %s", doing, role, a.Name, a.Role)
	}
	return nil
}

// NewSecret returns a token. Its prefix lets secret scanners find it.
func NewSecret() string { return "holdfast_" + rand.Text() }

// Hash is the form in which a secret is stored. With 130 random bits it needs no salt or stretching.
func Hash(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }
