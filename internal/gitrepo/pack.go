package gitrepo

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/klauspost/compress/zlib"
)

const (
	// maxDeltaDepth is twice git's own limit. It ends a loop in a damaged pack.
	maxDeltaDepth = 8192
	// maxObjectSize keeps a damaged header from taking all memory.
	maxObjectSize = 512 << 20
	// generationSize is half of the cache of unpacked objects.
	generationSize = 16 << 20
)

type pack struct {
	file  *os.File
	index *packIndex
}

type rawObject struct {
	kind    plumbing.ObjectType
	content []byte
}

// place is where an object is packed.
type place struct {
	pack   *pack
	offset int64
}

// unpacker reads packed objects. It keeps the recent ones, as the next commit's are mostly deltas on them.
type unpacker struct {
	buffer        *bufio.Reader
	inflater      io.ReadCloser
	recent, older map[place]rawObject
	recentSize    int
}

func newUnpacker() *unpacker {
	return &unpacker{buffer: bufio.NewReaderSize(nil, 2048), recent: map[place]rawObject{}}
}

var errPack = errors.New("the pack is damaged")

func (u *unpacker) unpack(at place, depth int) (o rawObject, err error) {
	o, cached := u.recent[at]
	if cached {
		return o, nil
	}
	if o, cached = u.older[at]; !cached {
		if o, err = u.read(at, depth); err != nil {
			return rawObject{}, err
		}
	}
	if u.recentSize += cap(o.content); u.recentSize > generationSize {
		u.older, u.recent, u.recentSize = u.recent, map[place]rawObject{}, cap(o.content)
	}
	u.recent[at] = o
	return o, nil
}

func (u *unpacker) read(at place, depth int) (rawObject, error) {
	if at.offset <= 0 || depth > maxDeltaDepth {
		return rawObject{}, errPack
	}
	u.buffer.Reset(io.NewSectionReader(at.pack.file, at.offset, math.MaxInt64-at.offset))
	kind, size, base, err := readHeader(u.buffer, at)
	if err != nil {
		return rawObject{}, err
	}
	content, err := u.inflate(size)
	if err != nil || !kind.IsDelta() {
		return rawObject{kind, content}, err
	}
	o, err := u.unpack(base, depth+1)
	if err == nil {
		o.content, err = packfile.PatchDelta(o.content, content)
	}
	return o, err
}

// readHeader returns what is packed at a place, and for a delta, what it applies to.
func readHeader(in *bufio.Reader, at place) (kind plumbing.ObjectType, size uint64, base place, err error) {
	next := func() (b byte) {
		if err == nil {
			b, err = in.ReadByte()
		}
		return b
	}
	b := next()
	kind, size, base = plumbing.ObjectType(b>>4&7), uint64(b&15), at
	for shift := 4; b&0x80 != 0; shift += 7 {
		b = next()
		size |= uint64(b&0x7f) << shift
	}
	switch {
	case err != nil:
	case kind == plumbing.OFSDeltaObject:
		distance := int64(-1)
		for b = 0x80; b&0x80 != 0; {
			b = next()
			distance = (distance+1)<<7 | int64(b&0x7f)
		}
		base.offset -= distance
	case kind == plumbing.REFDeltaObject:
		// A stored pack holds all its own bases. One that it lacks has the offset 0, which read refuses.
		var id plumbing.Hash
		if _, err = io.ReadFull(in, id[:]); err == nil {
			base.offset, _, err = at.pack.index.find(id)
		}
	case !kind.Valid():
		err = errPack
	}
	return kind, size, base, err
}

func (u *unpacker) inflate(size uint64) (content []byte, err error) {
	if u.inflater == nil {
		u.inflater, err = zlib.NewReader(u.buffer)
	} else {
		err = u.inflater.(zlib.Resetter).Reset(u.buffer, nil)
	}
	if err != nil {
		u.inflater = nil
		return nil, err
	}
	return readExactly(u.inflater, size)
}

// readExactly reads a compressed object to its end, where its checksum is checked.
func readExactly(in io.Reader, size uint64) ([]byte, error) {
	if size > maxObjectSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxObjectSize>>20)
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(in, content[:size]); err != nil {
		return nil, err
	}
	if n, err := in.Read(content[size:]); n > 0 || !errors.Is(err, io.EOF) {
		return nil, errors.Join(errors.New("it does not end where its header says"), err)
	}
	return content[:size], nil
}
