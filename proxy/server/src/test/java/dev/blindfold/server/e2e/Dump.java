package dev.blindfold.server.e2e;

import dev.blindfold.testkit.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What pg_dump shows of every table, in heap order. A column goes by its table's name, a dot and its own. */
record Dump(Map<String, List<String>> columnsByTable, Map<String, List<String>> linesByTable) {
    private static final Pattern TABLE = Pattern.compile("(?ms)^COPY (\\S+) \\((.*?)\\) FROM stdin;\n(.*?)^\\\\\\.$");

    static Dump of(Database database) {
        Dump dump = new Dump(new TreeMap<>(), new TreeMap<>());
        Matcher table = TABLE.matcher(Tools.run("pg_dump", database, "", "--no-unlogged-table-data"));
        while (table.find()) {
            dump.columnsByTable.put(table.group(1), List.of(table.group(2).split(", ", -1)));
            dump.linesByTable.put(table.group(1), table.group(3).lines().toList());
        }
        return dump;
    }

    /** The fields of the rows that an earlier dump lacks, by column. The ids in companions' names are left out. */
    Map<String, List<String>> since(Dump earlier) {
        Map<String, List<String>> fields = new TreeMap<>();
        linesByTable.forEach((table, lines) -> {
            Set<String> old = Set.copyOf(earlier.linesByTable.getOrDefault(table, List.of()));
            List<String> names = columnsByTable.get(table);
            lines.stream().filter(line -> !old.contains(line)).forEach(line -> {
                String[] row = line.split("\t", -1);
                for (int i = 0; i < row.length; i++) {
                    String column = table.replaceFirst("^public\\..*", "t") + "."
                            + names.get(i).replaceAll("\"|bf\\$\\d+\\$", "");
                    fields.computeIfAbsent(column, _ -> new ArrayList<>()).add(row[i]);
                }
            });
        });
        return fields;
    }
}
