package kube

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// ErrChanged is a write to an object that has changed or gone since it was read. Read it again, and retry.
var ErrChanged = errors.New("it has changed meanwhile")

// errWithheld matches the error of a request that the cluster forbids, or for something that it does not have.
var errWithheld = errors.New("withheld")

type withheldError struct{ error }

func (withheldError) Is(target error) bool { return target == errWithheld }

// explain sorts an error of the API by what can be done about it.
func explain(err error, doing string, args ...any) error {
	if err == nil {
		return nil
	}
	doing = fmt.Sprintf(doing, args...)
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsResourceExpired(err):
		return fault.Unavailable.Errorf("%s: %w", doing, ErrChanged)
	case !answered, status.ErrStatus.Code >= 500, apierrors.IsTooManyRequests(err):
		return fault.Redacted(fault.Unavailable.Errorf("%s: the cluster does not answer: %w", doing, err))
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s: the cluster does not accept the kubeconfig's credentials", doing)
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		err = withheldError{err}
	}
	return fault.Redacted(fmt.Errorf("%s: %w", doing, err))
}
