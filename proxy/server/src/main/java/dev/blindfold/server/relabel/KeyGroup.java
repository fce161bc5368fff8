package dev.blindfold.server.relabel;

import dev.blindfold.server.cell.Boundaries;
import dev.blindfold.server.cell.BoundaryChoice;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnReader;
import dev.blindfold.server.table.ColumnTypes;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.IndexOptions;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns that must share one key, because a key name or a foreign key ties them, with the label each is to have. */
final class KeyGroup {
    private static final int DEFAULT_STRENGTH = 112;
    private static final int HIDING_PAD = 64;
    private static final int LONGEST_PADDED = 32;
    private static final int LEAST_PAD = 16;
    private static final int MOST_BYTES_OF_A_CHARACTER = 4;

    /** A column as it is to be. */
    record Member(
            TableColumn column,
            Label label,
            SqlType type,
            Collation collation,
            EncryptedColumn.@Nullable UserDomain domain) {
        /** With the type that it has. */
        static Member of(SchemaWork work, TableColumn column, Label label) {
            return new Member(
                    column,
                    label,
                    column.column().type(),
                    Collations.of(work, column),
                    ColumnTypes.domainOf(work, column));
        }
    }

    /** What a group has to know of each column that it comes to. */
    record Ties(Function<TableColumn, List<ForeignKey>> foreignKeys, Function<TableColumn, Optional<Label>> listed) {}

    private final SchemaWork work;
    private final Ties ties;
    private final Map<TableColumn.Id, Member> members = new LinkedHashMap<>();
    private final Set<String> names = new LinkedHashSet<>();

    KeyGroup(SchemaWork work) {
        this(
                work,
                new Ties(
                        column -> ForeignKey.touching(work, column),
                        column -> work.listed(column).map(Policy.Entry::label)));
    }

    KeyGroup(SchemaWork work, Ties ties) {
        this.work = work;
        this.ties = ties;
    }

    /** The label without its key's name, if a column of this type could not compare with those that have the name. */
    static Label sharingIfAble(SchemaWork work, TableColumn column, Label label, SqlType type, Collation collation) {
        if (label.key() == null) {
            return label;
        }
        return work.internally(() -> {
            KeyGroup group = new KeyGroup(work, new Ties(_ -> List.of(), _ -> Optional.empty()));
            group.add(new Member(column, label, type, collation, null));
            try {
                group.family();
                group.collation();
                return label;
            } catch (SqlException _) {
                return label.withKey(null);
            }
        });
    }

    List<ForeignKey> foreignKeys(TableColumn column) {
        return ties.foreignKeys().apply(column);
    }

    Collection<Member> members() {
        return members.values();
    }

    /** Adds a column whose table the caller has seized, and all that is tied to it. */
    void add(Member member) {
        TableColumn column = member.column();
        if (members.putIfAbsent(column.id(), member) != null) {
            return;
        }
        for (ForeignKey key : foreignKeys(column)) {
            for (ForeignKey.Pair pair : key.pairs()) {
                TableColumn near = TableColumn.of(work, pair.referencing()).root(work);
                TableColumn far = TableColumn.of(work, pair.referenced()).root(work);
                if (near.id().equals(column.id()) || far.id().equals(column.id())) {
                    tie(near.id().equals(column.id()) ? far : near, member.label());
                }
            }
        }
        String name = member.label().key();
        if (name != null && names.add(name)) {
            for (EncryptedColumn entry : work.context().catalog().encryptedColumns()) {
                if (name.equals(entry.label().key())) {
                    holder(entry).ifPresent(other -> tie(other, member.label()));
                }
            }
        }
    }

    /** As {@link #add}, with the columns that are only about to get one of the group's key names. Takes those out of the map. */
    void gather(Wanted first, Map<String, List<Wanted>> byKey) {
        List<Wanted> pending = List.of(first);
        while (!pending.isEmpty()) {
            pending.forEach(it -> add(Member.of(work, it.column(), it.label())));
            pending = names.stream()
                    .flatMap(name -> Stream.ofNullable(byKey.remove(name)))
                    .flatMap(List::stream)
                    .toList();
        }
    }

    /** Adds the other end of a tie. If it is plain, it gets as much of the label as the tie needs. */
    void tie(TableColumn other, Label label) {
        if (members.containsKey(other.id())) {
            return;
        }
        TableColumn column = other;
        // A column that keeps its key is left alone, so it is seized only once it is known to change.
        if (column.encrypted() == null) {
            work.seize(column.table().oid());
            column = TableColumn.of(work, column.id());
        }
        add(Member.of(
                work,
                column,
                column.encrypted() != null
                        ? column.entry().label()
                        : BoundColumns.complete(
                                work, column, ties.listed().apply(column).orElseGet(() -> impliedBy(label)))));
    }

    CellFormat format() {
        Set<CellFormat> formats = labels().map(KeyGroup::formatOf).collect(Collectors.toSet());
        if (formats.contains(CellFormat.SPLICED) && formats.size() > 1) {
            throw mismatch("splice and other labels");
        }
        if (labels().filter(label -> label.has(Capability.ORDER))
                        .map(Label::order)
                        .distinct()
                        .count()
                > 1) {
            throw mismatch("two schemes of order");
        }
        CellFormat format = Collections.max(formats);
        // Under a language's collation the order is in a companion.
        return format.isOrdered() && !Canonical.canOrder(collation()) ? CellFormat.DETERMINISTIC : format;
    }

    /** A key that some members have and that serves them all, or else a new one. */
    KeyRef key(boolean fresh) {
        return key(fresh, this::create);
    }

    /** Refuses a {@code min} and {@code max} that do not suit the columns. It reads no row. */
    void checkBuckets(KeyRef key) {
        IndexOptions buckets = bucketsOf(labels());
        if (buckets != null && buckets.min() != null) {
            boundaries(key, buckets);
        }
    }

    private KeyRef create(KeyRef like) {
        Label options = optionsOf(labels());
        KeyRef key = work.editor()
                .createKey(
                        names.isEmpty() ? null : names.iterator().next(),
                        like.format(),
                        like.family(),
                        like.collation(),
                        options.pad() == null ? options.withPad(defaultPad(like.format())) : options);
        IndexOptions buckets = bucketsOf(labels());
        if (buckets != null) {
            work.editor().placeBuckets(key, boundaries(key, buckets));
        }
        return key;
    }

    /** @param maker gives a new key like one whose id means nothing */
    KeyRef key(boolean fresh, UnaryOperator<KeyRef> maker) {
        Family family = family();
        CellFormat format = format();
        IndexOptions buckets = bucketsOf(labels());
        Collation collation =
                family == Family.ENUM && (format.isOrdered() || buckets != null) ? enumOrder() : collation();
        Label options = optionsOf(labels());
        Map<KeyRef, Long> holders = members().stream()
                .map(member -> member.column().encrypted())
                .filter(Objects::nonNull)
                .collect(Collectors.groupingBy(EncryptedColumn::key, LinkedHashMap::new, Collectors.counting()));
        return holders.entrySet().stream()
                .filter(held ->
                        !fresh && held.getKey().equals(new KeyRef(held.getKey().id(), format, family, collation)))
                .filter(held -> mayKeep(held.getKey(), options))
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElseGet(() -> maker.apply(new KeyRef(0, format, family, collation)));
    }

    /** The options of {@code range}, which belong to the key; null if no label has the word. */
    private @Nullable IndexOptions bucketsOf(Stream<Label> labels) {
        List<IndexOptions> all = labels.filter(label -> label.has(Capability.RANGE))
                .map(label -> label.index().keptFor(Set.of(Capability.RANGE)))
                .distinct()
                .toList();
        if (all.size() > 1) {
            throw mismatch("different values of min, max or buckets");
        }
        return all.isEmpty() ? null : all.getFirst();
    }

    private Boundaries boundaries(KeyRef key, IndexOptions options) {
        UserTypes types = work.context().catalog().userTypes();
        BoundaryChoice choice = new BoundaryChoice(key, options, work.context().values());
        List<Member> ranged = members().stream()
                .filter(member -> member.label().has(Capability.RANGE))
                .toList();
        for (Member member : ranged) {
            // An enum gets a bucket for each label, and the labels in its rows may be about to change.
            if (choice.sampleSize() > 0
                    && key.family() != Family.ENUM
                    && Family.ofCells(member.column().column().type(), types) == Family.ofCells(member.type(), types)) {
                new ColumnReader(work, member.column()).sample(choice.sampleSize(), choice::add);
            }
        }
        return choice.choose(
                ranged.getFirst().column().toString(), ranged.getFirst().type());
    }

    /** A short varchar is most often a code or a status, which its length would give away. An order shows that anyway. */
    private @Nullable Integer defaultPad(CellFormat format) {
        return members().stream()
                .map(Member::type)
                .filter(type -> type.is(SqlType.VARCHAR) && !format.isOrdered())
                // The modifier is 4 more than the length.
                .map(type -> type.modifier() - 4)
                .filter(length -> length > 0 && length <= LONGEST_PADDED)
                .max(Integer::compare)
                .map(length -> Math.max(LEAST_PAD, length * MOST_BYTES_OF_A_CHARACTER))
                .orElseGet(() -> hidesTexts(labels(), format) ? HIDING_PAD : null);
    }

    /** Lengths would show the frequencies that these words are there to hide. */
    private boolean hidesTexts(Stream<Label> labels, CellFormat format) {
        return format == CellFormat.RANDOMIZED
                && labels.anyMatch(label -> label.has(Capability.LOOKUP) || label.has(Capability.RANGE))
                && family() == Family.TEXT;
    }

    /** Under the same key, the rows of an older dump would load without the companions that queries search or total. */
    private static boolean gainsCompanion(Member member, KeyRef key) {
        EncryptedColumn entry = member.column().encrypted();
        return entry != null
                && entry.key().equals(key)
                && !entry.facets().containsAll(entry.withLabel(member.label()).valueFacets());
    }

    private boolean mayKeep(KeyRef key, Label options) {
        List<EncryptedColumn> users = work.editor().columnsUnder(key);
        boolean leavesName = members().stream()
                .map(member -> member.column().encrypted())
                .anyMatch(entry -> entry != null && entry.key().equals(key) && isNamedElsewhere(entry));
        if (leavesName && users.size() > 1) {
            return false;
        }
        if (members().stream().anyMatch(member -> gainsCompanion(member, key))) {
            return false;
        }
        IndexOptions buckets = bucketsOf(labels());
        if (buckets != null && users.stream().noneMatch(user -> buckets.equals(bucketsOf(Stream.of(user.label()))))) {
            return false;
        }
        if (hidesTexts(labels(), key.format())
                && !hidesTexts(users.stream().map(EncryptedColumn::label), key.format())) {
            return false;
        }
        Label made = optionsOf(users.stream().map(EncryptedColumn::label));
        return made.cipher() == options.cipher()
                && made.lanes() == options.lanes()
                && Objects.equals(made.pad(), options.pad())
                && made.signature() == options.signature()
                && (members.size() == 1
                        ? Objects.equals(made.strength(), options.strength())
                        : strengthOf(made) >= strengthOf(options));
    }

    private boolean isNamedElsewhere(EncryptedColumn entry) {
        return entry.label().key() != null && !names.contains(entry.label().key());
    }

    private Family family() {
        UserTypes types = work.context().catalog().userTypes();
        Set<Family> families = members().stream()
                .map(member -> Family.ofCells(member.type(), types))
                .collect(Collectors.toSet());
        if (families.equals(Set.of(Family.INTEGER, Family.NUMERIC))) {
            return Family.NUMERIC;
        }
        if (families.size() > 1
                || (members().stream().anyMatch(member -> Family.of(member.type()) == Family.OPAQUE)
                        && members().stream()
                                        .map(member -> member.type().oid())
                                        .distinct()
                                        .count()
                                > 1)) {
            throw mismatch("types that do not compare");
        }
        return families.iterator().next();
    }

    private Collation collation() {
        Set<Collation> collations = members().stream().map(Member::collation).collect(Collectors.toSet());
        if (collations.size() > 1) {
            throw mismatch("different collations");
        }
        return collations.iterator().next();
    }

    private Collation enumOrder() {
        SqlType type = members().iterator().next().type();
        return Collation.ofLabels(work.context()
                .catalog()
                .userDefinitions()
                .find(type)
                .orElseThrow()
                .labels());
    }

    private Optional<TableColumn> holder(EncryptedColumn entry) {
        return work.editor().placements(entry).stream()
                .filter(placement -> placement.kind() == 'r' || placement.kind() == 'p')
                .findFirst()
                .map(placement -> TableColumn.of(work.relation(placement.oid()), placement.column())
                        .root(work));
    }

    private Stream<Label> labels() {
        return members().stream().map(Member::label);
    }

    private SqlException mismatch(String what) {
        String columns =
                members().stream().map(member -> member.column().toString()).collect(Collectors.joining(", "));
        return new SqlException(
                        SqlState.INVALID_PARAMETER_VALUE,
                        "columns " + columns + " cannot share a key: they have " + what)
                .with(SqlException.HINT, "A key name or a foreign key puts columns under one key.");
    }

    static CellFormat formatOf(Label label) {
        if (label.has(Capability.SPLICE)) {
            return CellFormat.SPLICED;
        }
        if (label.has(Capability.ORDER)) {
            return switch (label.order()) {
                case BITS -> CellFormat.ORDERED;
                case BOLDYREVA -> CellFormat.ORDERED_BOLDYREVA;
                case PREFIX -> CellFormat.DETERMINISTIC;
            };
        }
        return label.has(Capability.EQUALITY) ? CellFormat.DETERMINISTIC : CellFormat.RANDOMIZED;
    }

    private static Label impliedBy(Label label) {
        Label word = Label.of(label.has(Capability.ORDER) ? Capability.ORDER : Capability.EQUALITY);
        return label.withWords(word.capabilities());
    }

    /** The label whose options a key for all these is made with. */
    private static Label optionsOf(Stream<Label> labels) {
        List<Label> all = labels.toList();
        return Collections.max(all, Comparator.comparingInt(KeyGroup::strengthOf))
                .withPad(all.stream()
                        .map(Label::pad)
                        .filter(Objects::nonNull)
                        .max(Integer::compare)
                        .orElse(null));
    }

    private static int strengthOf(Label label) {
        return Objects.requireNonNullElse(label.strength(), DEFAULT_STRENGTH);
    }
}
