databaseChangeLog:
  - changeSet:
      id: install
      author: club
      changes:
        - createTable:
            tableName: person
            columns:
              - column: {name: id, type: bigint, constraints: {primaryKey: true}}
              - column: {name: first_name, type: varchar(40)}
              - column: {name: last_name, type: varchar(40)}
              - column: {name: mail, type: varchar(40), constraints: {unique: true}}
              - column: {name: town, type: varchar(40)}
              - column: {name: born, type: date}
              - column: {name: fee, type: int}
        - loadData: {tableName: person, file: people.csv}
  - changeSet:
      id: reshape
      author: club
      changes:
        - renameTable: {oldTableName: person, newTableName: member}
        - renameColumn: {tableName: member, oldColumnName: mail, newColumnName: email}
        - modifyDataType: {tableName: member, columnName: fee, newDataType: "numeric(8,2)"}
        - addNotNullConstraint: {tableName: member, columnName: town, defaultNullValue: Hushton}
        - mergeColumns:
            tableName: member
            column1Name: first_name
            joinString: " "
            column2Name: last_name
            finalColumnName: name
            finalColumnType: varchar(100)
        - addLookupTable:
            existingTableName: member
            existingColumnName: town
            newTableName: town
            newColumnName: name
        - loadUpdateData: {tableName: member, file: newcomers.csv, primaryKey: id}
