package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.List;

/**
 * The values of a column whose counter tags a statement looks for.
 *
 * @param stored the type that the values were stored with
 * @param listed if not empty, only these constants, or the elements of this one array
 * @param lowers only the buckets from those of these constants upwards
 * @param uppers likewise, downwards
 */
public record Selection(
        EncryptedColumn column,
        SqlType stored,
        List<Source> listed,
        boolean array,
        List<Source> lowers,
        List<Source> uppers) {

    /**
     * So many of a selection's buckets, from one end.
     *
     * @param inner whether to leave out those that may also hold values which are beyond the bounds
     */
    public record Window(boolean descending, Source size, boolean inner) {}

    public List<Source> constants() {
        return Lists.concat(listed, Lists.concat(lowers, uppers));
    }
}
