package pack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/klauspost/compress/zlib"
)

const (
	// maxDeltaDepth is twice git's own limit. It ends a loop in a damaged pack.
	maxDeltaDepth = 8192
	// maxObjectSize keeps a damaged header from taking all memory.
	maxObjectSize = 512 << 20
)

var errDamagedPack = errors.New("the pack is damaged")

// location is where an object's header starts.
type location struct {
	pack   *pack
	offset int64
}

// reader decompresses objects and applies deltas. It reuses one buffer and one decompressor for all of them.
type reader struct {
	buffer   *bufio.Reader
	inflater io.ReadCloser
	cache    *cache
}

func newReader() *reader {
	return &reader{buffer: bufio.NewReaderSize(nil, 2048), cache: newCache()}
}

// read returns the object at a location. Depth is the number of deltas that wait for it.
func (r *reader) read(at location, depth int) (Object, error) {
	if object, found := r.cache.get(at); found {
		return object, nil
	}
	object, err := r.readFromFile(at, depth)
	if err != nil {
		return Object{}, err
	}
	r.cache.put(at, object)
	return object, nil
}

func (r *reader) readFromFile(at location, depth int) (Object, error) {
	if at.offset <= 0 || depth > maxDeltaDepth {
		return Object{}, errDamagedPack
	}
	r.buffer.Reset(io.NewSectionReader(at.pack.file, at.offset, math.MaxInt64-at.offset))
	h, err := readHeader(r.buffer, at)
	if err != nil {
		return Object{}, err
	}
	data, err := r.inflate(h.size)
	if err != nil {
		return Object{}, err
	}
	if !h.kind.IsDelta() {
		return Object{Kind: h.kind, Content: data}, nil
	}

	base, err := r.read(location{pack: at.pack, offset: h.baseOffset}, depth+1)
	if err != nil {
		return Object{}, err
	}
	content, err := packfile.PatchDelta(base.Content, data)
	return Object{Kind: base.Kind, Content: content}, err
}

// inflate decompresses the data that comes next in the buffer.
func (r *reader) inflate(size uint64) ([]byte, error) {
	var err error
	if r.inflater == nil {
		r.inflater, err = zlib.NewReader(r.buffer)
	} else {
		err = r.inflater.(zlib.Resetter).Reset(r.buffer, nil)
	}
	if err != nil {
		r.inflater = nil
		return nil, err
	}
	return ReadExactly(r.inflater, size)
}

// ReadExactly reads the content of an object, packed or loose, from its decompressor. It fails unless the content
// has the size that the object's header gave.
func ReadExactly(in io.Reader, size uint64) ([]byte, error) {
	if size > maxObjectSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxObjectSize>>20)
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(in, content[:size]); err != nil {
		return nil, err
	}
	// Asking for one more byte takes zlib to the end of its stream, where it verifies the checksum.
	extra, err := in.Read(content[size:])
	if extra > 0 || !errors.Is(err, io.EOF) {
		return nil, errors.Join(errors.New("it does not end where its header says"), err)
	}
	return content[:size], nil
}
