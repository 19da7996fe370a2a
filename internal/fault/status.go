package fault

// statuses are plain numbers so that the deciding packages, which use this one, link no HTTP code.
var statuses = map[Kind]int{
	Failed:      500,
	Invalid:     422,
	NotFound:    404,
	Refused:     409,
	Unavailable: 503,
	Forbidden:   403,
}

// Status returns the HTTP status with which the API reports this kind.
func (k Kind) Status() int { return statuses[k] }

// OfStatus is the reverse of Status, for the API's client.
func OfStatus(status int) Kind {
	switch status {
	case 400:
		return Invalid
	case 429, 502, 504:
		return Unavailable
	}
	for kind, known := range statuses {
		if known == status {
			return kind
		}
	}
	return Failed
}

// ExitCode returns the code with which a command reports this kind.
func (k Kind) ExitCode() int {
	switch k {
	case Invalid:
		return 2
	case Refused:
		return 3
	}
	return 1
}
