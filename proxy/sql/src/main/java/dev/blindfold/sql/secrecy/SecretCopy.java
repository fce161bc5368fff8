package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;

/** A write of a secret to a plain column, which is refused until that column has a label. */
public record SecretCopy(EncryptedColumn source, Relation table, String column) {
    public static List<SecretCopy> in(Bound bound, Trees.Inventory parts, Secrets secrets) {
        List<SecretCopy> copies = new ArrayList<>();
        for (Write write : parts.writes()) {
            for (Write.Assignment stored : Writes.stored(write)) {
                if (bound.written(write, stored.column()).encrypted() == null) {
                    secrets.origin(stored.value())
                            .ifPresent(source ->
                                    copies.add(new SecretCopy(source, bound.table(write.table()), stored.column())));
                }
            }
        }
        return copies;
    }
}
