package dev.blindfold.server.execute;

import dev.blindfold.sql.plan.Formula;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Adds up the cells of a group, which the database has sent as an array in the place of a Paillier total. */
record CellTotals(Formula.Addends addends, Function<byte[], Datum> open, Values values) {
    private static final int HEADER_BYTES = 20;

    Datum of(byte[] array, byte @Nullable [] weights) {
        List<byte[]> sealed = elements(array);
        List<byte[]> factors = weights == null ? List.of() : elements(weights);
        if (weights != null && factors.size() != sealed.size()) {
            throw SqlException.corrupted(addends.column().name());
        }
        BigDecimal total = BigDecimal.ZERO;
        Datum notFinite = null;
        for (int i = 0; i < sealed.size(); i++) {
            Datum term = open.apply(sealed.get(i));
            if (weights != null) {
                term = ExactArithmetic.apply('*', term, values.receive(factors.get(i), SqlType.NUMERIC), values);
            }
            Optional<BigDecimal> finite = Numerics.toDecimal(term);
            total = total.add(finite.orElse(BigDecimal.ZERO));
            if (finite.isEmpty()) {
                notFinite = notFinite == null ? term : ExactArithmetic.apply('+', notFinite, term, values);
            }
        }
        return notFinite == null ? Numerics.of(total) : notFinite;
    }

    /** The array has one dimension and no NULL. It comes from the database, so no length in it is trusted. */
    private List<byte[]> elements(byte[] array) {
        List<byte[]> elements = new ArrayList<>();
        ByteBuffer in = ByteBuffer.wrap(array).position(Math.min(array.length, HEADER_BYTES));
        do {
            int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
            if (length < 0 || length > in.remaining()) {
                throw SqlException.corrupted(addends.column().name());
            }
            elements.add(new byte[length]);
            in.get(elements.getLast());
        } while (in.hasRemaining());
        return elements;
    }
}
