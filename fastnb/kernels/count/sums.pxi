# Weighted sums for each class and column: the statistics of every discrete model.

cdef enum:
    CELLS_AHEAD = 32
    DENSE_RUN = 64  # cells between prefetches, which stall if a long row's all come at once

cdef struct SumJob:
    const LabelledTile* batch
    double* table
    unsigned char* is_cleared
    Py_ssize_t n_columns, step


cdef class Sums(Accumulator):
    """Adds weight * x into `table[class, column]`. A column past `n_columns` is a fault.

    CSR rows also add their totals into the next cell, which spares a pass over a wide table.
    A row of the table is cleared at its first use, and marked in `is_cleared`. That brings it into
    the cache: with a table cleared beforehand, a wide sparse fit took up to half as long again.
    """

    cdef double[:, ::1] table
    cdef unsigned char[::1] is_cleared
    cdef Py_ssize_t n_columns

    def __cinit__(
        self, double[:, ::1] table not None, unsigned char[::1] is_cleared not None,
        Py_ssize_t n_columns,
    ):
        self.table, self.is_cleared, self.takes_columns = table, is_cleared, True
        self.n_columns = min(n_columns, table.shape[1] - 1)

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        cdef SumJob job = SumJob(
            batch, &self.table[0, 0], &self.is_cleared[0], self.n_columns, self.table.shape[1]
        )
        return count_tile_at(level_in_use(), &job)


cdef int count_tile "count_tile"(void* given, int level) noexcept nogil:
    cdef const SumJob* job = <SumJob*>given
    cdef const Tile* tile = job.batch.tile
    cdef Py_ssize_t row
    cdef double* sums
    cdef double weight
    if not tile.columns and tile.n_columns > job.n_columns:
        return False
    for row in range(tile.n_rows):
        sums, weight = job.table + job.batch.targets[row] * job.step, job.batch.weights[row]
        if not job.is_cleared[job.batch.targets[row]]:
            memset(sums, 0, job.step * sizeof(double))
            job.is_cleared[job.batch.targets[row]] = True
        if not tile.columns:
            if not count_dense(tile, row, weight, sums):
                return False
        elif not tile.values:
            expect_next(tile, row)
            count_slots(tile, row, weight, sums)
        elif not count_csr(tile, row, job.n_columns, weight, sums):
            return False
    return True


cdef inline bint count_dense(
    const Tile* tile, Py_ssize_t row, double weight, double* sums
) noexcept nogil:
    """False if a cell is negative. One that is not finite shows in its class's total."""
    cdef const double* x = tile.values + row * tile.step
    cdef const char* ahead = tile.next_rows + (row + ROWS_AHEAD) * tile.next_step
    cdef Py_ssize_t j, stop, start = 0, n = tile.n_columns, size = tile.next_value_size
    cdef int64_t wrong = 0
    while start < n:
        stop = n if n - start < 2 * DENSE_RUN else start + DENSE_RUN
        prefetch_bytes(ahead + start * size, (stop - start) * size)
        for j in range(start, stop):
            wrong |= x[j] < 0
            sums[j] += weight * x[j]
        start = stop
    return not wrong


cdef inline void count_slots(
    const Tile* tile, Py_ssize_t row, double weight, double* sums
) noexcept nogil:
    """A row's slots all differ, so four may be read before any is written."""
    cdef const int32_t* slots = tile.columns + row * tile.step
    cdef Py_ssize_t a, b, c, d, n = tile.n_columns, step = tile.column_step
    while n >= 4:
        a, b, c, d = slots[0], slots[step], slots[2 * step], slots[3 * step]
        sums[a], sums[b], sums[c], sums[d] = (
            sums[a] + weight, sums[b] + weight, sums[c] + weight, sums[d] + weight
        )
        slots, n = slots + 4 * step, n - 4
    for a in range(n):
        sums[slots[a * step]] += weight


cdef inline bint count_csr(
    const Tile* tile, Py_ssize_t row, uint32_t n_columns, double weight, double* sums
) noexcept nogil:
    cdef const int32_t* columns = tile.columns
    cdef const double* values = tile.values
    cdef const char* next_values = tile.next_rows
    cdef const char* next_indices = tile.next_indices
    cdef Py_ssize_t value_size = tile.next_value_size, index_size = tile.next_index_size
    cdef Py_ssize_t i = tile.starts[row], stop = tile.starts[row + 1]
    cdef uint32_t a, b, c, d
    cdef double w, x, y, z, total = 0, lowest = 0
    while i + 4 <= stop:  # four a turn shorten the chains that `total` and `lowest` wait on
        prefetch(next_values + i * value_size)  # in one burst a row, counting took a fifth longer
        prefetch(next_indices + i * index_size)
        a, b, c, d = columns[i], columns[i + 1], columns[i + 2], columns[i + 3]
        w, x, y, z = values[i], values[i + 1], values[i + 2], values[i + 3]
        if a >= n_columns or b >= n_columns or c >= n_columns or d >= n_columns:
            return False
        sums[a] += weight * w
        sums[b] += weight * x
        sums[c] += weight * y
        sums[d] += weight * z
        total += (w + x) + (y + z)
        lowest = lesser(lowest, lesser(lesser(w, x), lesser(y, z)))
        i += 4
    for i in range(i, stop):
        a, x = columns[i], values[i]
        if a >= n_columns:
            return False
        sums[a] += weight * x
        total += x
        lowest = lesser(lowest, x)
    sums[n_columns] += weight * total
    return not tile.unchecked or (lowest >= 0 and is_plausible_total(total))


cdef class TripletList(Accumulator):
    """Lists a sparse batch as (class, column, amount), for one thread. `room` is the most cells."""

    cdef int32_t[::1] classes, columns
    cdef double[::1] amounts, totals
    cdef Py_ssize_t n_columns, size

    def __cinit__(self, Py_ssize_t room, Py_ssize_t n_classes, Py_ssize_t n_columns):
        self.classes, self.columns = np.empty(room, np.int32), np.empty(room, np.int32)
        self.amounts, self.totals, self.n_columns = np.empty(room), np.zeros(n_classes), n_columns

    def counted(self):
        """The classes, columns and amounts of the cells, and each class's total."""
        cells = self.classes.base, self.columns.base, self.amounts.base
        return *(vector[:self.size] for vector in cells), self.totals.base

    cdef bint add(self, const LabelledTile* batch) noexcept nogil:
        cdef const Tile* tile = batch.tile
        cdef Py_ssize_t row, i
        cdef double x, total, weight
        cdef int32_t target
        cdef uint32_t n_columns = self.n_columns
        cdef bint wrong = False
        if not tile.columns or self.size + tile.starts[tile.n_rows] > self.amounts.shape[0]:
            return False
        cdef int32_t* classes = &self.classes[0] + self.size
        cdef int32_t* columns = &self.columns[0] + self.size
        cdef double* amounts = &self.amounts[0] + self.size
        cdef const double* values = tile.values
        cdef const int32_t* given = tile.columns
        for i in range(tile.starts[tile.n_rows]):
            columns[i] = given[i]
            wrong |= <uint32_t>given[i] >= n_columns
        for row in range(tile.n_rows):
            total, weight, target = 0, batch.weights[row], batch.targets[row]
            for i in range(tile.starts[row], tile.starts[row + 1]):
                x = values[i] if values else 1.0
                classes[i], amounts[i] = target, weight * x
                wrong |= x < 0
                total += x
            wrong |= not is_plausible_total(total)
            self.totals[target] += weight * total
        self.size += tile.starts[tile.n_rows]
        return not wrong


def locate_cells(
    const double[:, ::1] table, const Py_ssize_t[::1] rows, const int32_t[::1] classes,
    const int32_t[::1] columns,
):
    """Each cell's flat position in `table`, and its value there; class c is row `rows[c]`."""
    cdef Py_ssize_t i, n = classes.shape[0]
    cdef const double* flat = &table[0, 0]
    found = np.empty(n, np.intp), np.empty(n)
    cdef Py_ssize_t[::1] places = found[0]
    cdef double[::1] values = found[1]
    with nogil:
        for i in range(n):
            places[i] = rows[classes[i]] * table.shape[1] + columns[i]
        for i in range(n):
            prefetch(flat + places[min(i + CELLS_AHEAD, n - 1)])
            values[i] = flat[places[i]]
    return found


def add_cells(double[::1] flat, const Py_ssize_t[::1] places, const double[::1] amounts):
    """flat[places] += amounts, where a place may come more than once."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(places.shape[0]):
            flat[places[i]] += amounts[i]


def subtract_cells(
    double[::1] flat, const Py_ssize_t[::1] places, const double[::1] before, cells,
    double[::1] peaks,
):
    """Subtract triplets and settle them. Raise the classes' peaks; give a class with a deficit."""
    cdef const int32_t[::1] classes = cells.classes
    cdef const double[::1] amounts = cells.amounts
    cdef Py_ssize_t i, n = places.shape[0]
    cdef double after
    cdef bint is_doubtful = False  # seldom so, which spares a second pass over scattered cells
    with nogil:
        for i in range(n):
            if before[i] > peaks[classes[i]]:
                peaks[classes[i]] = before[i]
        for i in range(n):
            prefetch(&flat[places[min(i + CELLS_AHEAD, n - 1)]])
            after = flat[places[i]] - amounts[i]
            flat[places[i]] = after
            is_doubtful |= (after != 0) & (after <= RESIDUE * peaks[classes[i]])
    for i in range(n if is_doubtful else 0):
        flat[places[i]] = settled(flat[places[i]], before[i], peaks[classes[i]])
        if flat[places[i]] < 0:
            return classes[i]
