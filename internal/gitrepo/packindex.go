package gitrepo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	indexHeader = "\xfftOc\x00\x00\x00\x02"
	idSize      = len(plumbing.Hash{})
	// namesStart is where an index lists its ids, after the counts for each first byte.
	namesStart = len(indexHeader) + 256*4
	// farOffset marks an offset that is kept in a second table, in a pack of over 2 GiB.
	farOffset = 1 << 31
)

// packIndex finds objects in a pack. It reads only the parts that are asked
// for, so that opening a large repository costs no more than a small one.
type packIndex struct {
	file *os.File
	// below counts the ids whose first byte is less than the index.
	below   [257]int64
	buckets [256]*bucket
}

// bucket is the ids that share a first byte, and their offsets.
type bucket struct{ ids, offsets []byte }

var errIndex = errors.New("the pack's index is damaged, or not of version 2")

func readPackIndex(file *os.File) (*packIndex, error) {
	var head [namesStart]byte
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if _, err := file.ReadAt(head[:], 0); err != nil || string(head[:len(indexHeader)]) != indexHeader {
		return nil, errIndex
	}
	index := &packIndex{file: file}
	for i := range 256 {
		count := int64(binary.BigEndian.Uint32(head[len(indexHeader)+4*i:]))
		if index.below[i+1] = count; count < index.below[i] {
			return nil, errIndex
		}
	}
	if index.table(idSize+8) > info.Size() {
		return nil, errIndex
	}
	return index, nil
}

// table returns where a table starts, given the bytes for each object in those before it.
func (x *packIndex) table(before int) int64 { return int64(namesStart) + x.below[256]*int64(before) }

func (x *packIndex) bucket(first byte) (*bucket, error) {
	if x.buckets[first] != nil {
		return x.buckets[first], nil
	}
	start := x.below[first]
	count := int(x.below[int(first)+1] - start)
	b := &bucket{ids: make([]byte, count*idSize), offsets: make([]byte, count*4)}
	if _, err := x.file.ReadAt(b.ids, x.table(0)+start*int64(idSize)); err != nil {
		return nil, err
	}
	if _, err := x.file.ReadAt(b.offsets, x.table(idSize+4)+start*4); err != nil {
		return nil, err
	}
	x.buckets[first] = b
	return b, nil
}

// find returns an object's offset in the pack.
func (x *packIndex) find(id plumbing.Hash) (offset int64, found bool, err error) {
	b, err := x.bucket(id[0])
	if err != nil {
		return 0, false, err
	}
	at, found := sort.Find(len(b.ids)/idSize, func(i int) int { return bytes.Compare(id[:], b.ids[i*idSize:][:idSize]) })
	if !found {
		return 0, false, nil
	}
	if offset = int64(binary.BigEndian.Uint32(b.offsets[at*4:])); offset < farOffset {
		return offset, true, nil
	}
	var far [8]byte
	_, err = x.file.ReadAt(far[:], x.table(idSize+8)+(offset-farOffset)*8)
	return int64(binary.BigEndian.Uint64(far[:])), true, err
}
