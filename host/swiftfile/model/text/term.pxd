from libc.stdint cimport uint8_t, uint16_t, uint32_t

# These numbers are stored: add new kinds before KIND_COUNT.
cdef enum TermKind:
    WORD             # any word of the headers or the body; the only kind that AIM reads
    SUBJECT          # the stem of a word in the subject
    PERSON           # an address in From, To or Cc
    SENDER
    DOMAIN           # the domain of a PERSON
    TOPIC            # the whole subject without "Re:"
    PARTICIPANT_SET  # all PERSON terms together
    THREAD           # the message's own id, and each id that it refers to
    LIST
    RECEIVER         # the address that the message was delivered to
    KIND_COUNT

# The bits of `Term.field_mask`: the fields in which a WORD occurs.
cdef enum Field:
    IN_SUBJECT = 1
    IN_SENDER = 2
    IN_BODY_START = 4  # the first words of the body, and attachment names
    FIELD_MASK_COUNT = 8

cdef enum:
    MAX_TERMS = 4096
    MAX_TERM_FREQUENCY = 4095

cdef struct Term:
    uint32_t hash
    uint16_t count
    uint8_t kind
    uint8_t field_mask
    uint8_t weight  # the term's coordinate in the message's vector
