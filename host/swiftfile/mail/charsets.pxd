cpdef str decode_bytes(bytes data, str charset, bint is_truncated=*)
cpdef str try_decode_utf8(bytes data, bint is_truncated=*)
