# Porter's stemmer (1980), on UTF-8, with the same stems as Snowball's `porter`.
#
# The paper's measure m is read from two places in the word: a stem that reaches `first` has m > 0,
# and one that reaches `second` has m > 1. Any character outside ASCII is a consonant.

cdef enum:
    ENDING = 8  # bytes that are compared at once
    MOST_RULES = 20
    CONSONANT_Y = 0x59  # a capital stands for a y that starts a word or follows a vowel

cdef struct Word:
    uint8_t* text  # ENDING bytes before it can be read, and as many after it written
    Py_ssize_t size, first, second

cdef struct Suffix:
    uint64_t mask, suffix, replacement
    int size, new_size

cdef struct Step:
    Suffix rules[MOST_RULES]  # the longest first
    uint32_t ending_in[256]  # for each last byte, a bit for each rule that may apply

cdef uint8_t is_vowel[256]
cdef str vowel
for vowel in "aeiouy":
    is_vowel[ord(vowel)] = True


cdef Step step_of(str rules) except *:
    cdef Step step
    cdef bytes suffix, replacement
    pairs = [rule.encode().partition(b">")[::2] for rule in rules.split()]
    memset(step.ending_in, 0, sizeof(step.ending_in))
    for i, (suffix, replacement) in enumerate(sorted(pairs, key=lambda pair: -len(pair[0]))):
        step.rules[i] = Suffix(
            bytes_at((b"\xff" * len(suffix)).rjust(ENDING, b"\0")),
            bytes_at(suffix.rjust(ENDING, b"\0")), bytes_at(replacement.ljust(ENDING, b"\0")),
            len(suffix), len(replacement),
        )
        step.ending_in[suffix[len(suffix) - 1]] |= 1 << i
    return step


cdef Step PLURALS = step_of("sses>ss ies>i ss>ss s")
cdef Step PARTICIPLES = step_of("eed>ee ed ing")
cdef Step MENDS = step_of("at>ate bl>ble iz>ize bb>b dd>d ff>f gg>g mm>m nn>n pp>p rr>r tt>t")
cdef Step DOUBLE_SUFFIXES = step_of(
    "ational>ate tional>tion enci>ence anci>ance izer>ize abli>able alli>al entli>ent eli>e "
    "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous "
    "aliti>al iviti>ive biliti>ble"
)
cdef Step SHORTER_SUFFIXES = step_of("icate>ic ative alize>al iciti>ic ical>ic ful ness")
cdef Step LAST_SUFFIXES = step_of(
    "al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize"
)


def porter_stems(Vocabulary words not None, const int32_t[::1] chosen not None, Py_ssize_t longest):
    """The chosen words' stems, as `number_packed` takes them. `words` may not grow meanwhile.

    longest : a word of more characters is its own stem
    """
    cdef Py_ssize_t i, size = 0
    cdef Span word
    require_words(words, chosen)
    for i in range(chosen.shape[0]):
        size += word_at(words, chosen[i]).size
    cdef uint8_t[::1] memory = np.zeros(ENDING + size + PADDING, np.uint8)  # no stem is longer
    cdef int64_t[::1] bounds = np.zeros(chosen.shape[0] + 1, np.int64)
    cdef uint8_t* out = &memory[ENDING]
    with nogil:
        for i in range(chosen.shape[0]):
            word = word_at(words, chosen[i])
            copy_word(word, <char*>out)
            size = word.size if is_longer(word, longest) else stem(out, word.size)
            bounds[i + 1], out = bounds[i] + size, out + size
    return (<char*>&memory[ENDING])[:bounds[chosen.shape[0]]], np.asarray(bounds)


cdef inline bint is_longer(Span word, Py_ssize_t longest) noexcept nogil:
    cdef Py_ssize_t i, n_characters = 0
    for i in range(word.size if word.size > longest else 0):
        n_characters += (word.start[i] & 0xC0) != 0x80
    return n_characters > longest


cdef inline Py_ssize_t stem(uint8_t* text, Py_ssize_t size) noexcept nogil:
    """In place; return the new size."""
    cdef Py_ssize_t i
    cdef bint has_marks = False
    for i in range(size):
        if text[i] == ord("y") and (i == 0 or is_vowel[text[i - 1]]):
            text[i], has_marks = CONSONANT_Y, True
    cdef Word word = Word(text, size, size, size)
    word.first = after_syllable(&word, 0)
    word.second = after_syllable(&word, word.first)
    strip_inflections(&word)
    strip_suffixes(&word)
    for i in range(word.size if has_marks else 0):
        text[i] = ord("y") if text[i] == CONSONANT_Y else text[i]
    return word.size


cdef inline void strip_inflections(Word* word) noexcept nogil:
    """The paper's step 1."""
    replace(word, rule_for(word, &PLURALS), 0)
    cdef const Suffix* rule = rule_for(word, &PARTICIPLES)
    if rule and rule.new_size:
        replace(word, rule, word.first)
    elif rule and has_vowel(word, word.size - rule.size):
        word.size -= rule.size
        rule = rule_for(word, &MENDS)
        if rule:
            replace(word, rule, 0)
        elif word.size < word.second and ends_short(word, word.size):
            word.text[word.size], word.size = ord("e"), word.size + 1
    if ends_with(word, word.size, b"yY") and has_vowel(word, word.size - 1):
        word.text[word.size - 1] = ord("i")


cdef inline void strip_suffixes(Word* word) noexcept nogil:
    """Steps 2 to 5."""
    if word.size <= word.first:
        return
    replace(word, rule_for(word, &DOUBLE_SUFFIXES), word.first)
    replace(word, rule_for(word, &SHORTER_SUFFIXES), word.first)
    cdef const Suffix* rule = rule_for(word, &LAST_SUFFIXES)
    # Only "ion" ends so, and it goes only after an s or a t.
    if not ends_with(word, word.size, b"n") or ends_with(word, word.size - 3, b"st"):
        replace(word, rule, word.second)
    if ends_with(word, word.size, b"e") and word.size > word.first:
        word.size -= word.size > word.second or not ends_short(word, word.size - 1)
    if ends_with(word, word.size, b"l") and word.size > word.second:
        word.size -= ends_with(word, word.size - 1, b"l")


cdef inline const Suffix* rule_for(const Word* word, const Step* step) noexcept nogil:
    cdef uint64_t ending = bytes_at(word.text + word.size - ENDING)
    cdef uint32_t left = step.ending_in[word.text[word.size - 1]]
    cdef const Suffix* rule
    while left:
        rule = &step.rules[lowest_bit(left)]
        if ending & rule.mask == rule.suffix and rule.size <= word.size:
            return rule
        left &= left - 1
    return NULL


cdef inline void replace(Word* word, const Suffix* rule, Py_ssize_t least_stem) noexcept nogil:
    if rule and word.size - rule.size >= least_stem:
        memcpy(word.text + word.size - rule.size, &rule.replacement, ENDING)
        word.size += rule.new_size - rule.size


cdef inline Py_ssize_t after_syllable(const Word* word, Py_ssize_t at) noexcept nogil:
    """Just past the next consonant that follows a vowel, or past the word's end."""
    while at < word.size and not is_vowel[word.text[at]]:
        at += 1
    while at < word.size and is_vowel[word.text[at]]:
        at += 1
    return at + 1


cdef inline bint has_vowel(const Word* word, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(end):
        if is_vowel[word.text[i]]:
            return True
    return False


cdef inline bint ends_short(const Word* word, Py_ssize_t end) noexcept nogil:
    """Whether the text ends in a consonant, a vowel and a consonant other than w, x and y."""
    cdef Py_ssize_t last = end - 1
    while last > 0 and (word.text[last] & 0xC0) == 0x80:
        last -= 1
    return (
        last >= 2 and is_vowel[word.text[last - 1]] and not ends_with(word, end, b"wxY")
        and not is_vowel[word.text[last]] and not is_vowel[word.text[last - 2]]
    )


cdef inline bint ends_with(const Word* word, Py_ssize_t end, const char* letters) noexcept nogil:
    cdef Py_ssize_t i = 0
    while end > 0 and letters[i]:
        if word.text[end - 1] == letters[i]:
            return True
        i += 1
    return False


cdef inline uint64_t bytes_at(const uint8_t* text) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, text, ENDING)
    return value
