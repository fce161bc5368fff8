// Builds and changes a schema, works with it, and prints all that it sees. libpq's variables say where the database is.
import { Client } from "pg";
import { Between, DataSource, EntitySchema, ILike, In, JsonContains, MoreThan, QueryFailedError, Raw } from "typeorm";

interface Member {
  id: number;
  email: string;
  name: string;
  born: string | null;
  seen: Date | null;
  credit: string;
  plan: "basic" | "family";
  settings: Record<string, string>;
  tags: string[];
  photo: Buffer | null;
  version: number;
  loans: Loan[];
}

interface Loan {
  id: number;
  title: string;
  fine: number;
  member: Member;
}

const loanSchema = new EntitySchema<Loan>({
  name: "loan",
  columns: { id: { type: "int", primary: true, generated: true }, title: { type: "text" }, fine: { type: "int" } },
  relations: { member: { type: "many-to-one", target: "member", inverseSide: "loans", onDelete: "CASCADE" } },
});

function memberSchema(plans: string[]): EntitySchema<Member> {
  return new EntitySchema<Member>({
    name: "member",
    columns: {
      id: { type: "int", primary: true, generated: true },
      email: { type: "varchar", length: 80, unique: true },
      name: { type: "varchar" },
      born: { type: "date", nullable: true },
      seen: { type: "timestamptz", nullable: true },
      credit: { type: "numeric", precision: 8, scale: 2, default: 0 },
      plan: { type: "enum", enum: plans, default: "basic" },
      settings: { type: "jsonb", default: {} },
      tags: { type: "text", array: true, default: [] },
      photo: { type: "bytea", nullable: true },
      version: { type: "int", version: true },
    },
    relations: { loans: { type: "one-to-many", target: "loan", inverseSide: "member", cascade: true } },
    indices: [{ columns: ["name"] }],
    checks: [{ expression: "credit >= 0" }],
  });
}

function show(value: unknown): void {
  console.log(JSON.stringify(value));
}

async function open(plans: string[]): Promise<DataSource> {
  const entities = [memberSchema(plans), loanSchema];
  const source = await new DataSource({ type: "postgres", entities, synchronize: true }).initialize();
  const pending = await source.driver.createSchemaBuilder().log();
  console.log(`pending changes: ${pending.upQueries.map((it) => it.query).join("; ") || "none"}`);
  return source;
}

async function fill(source: DataSource): Promise<void> {
  await source.getRepository<Member>("member").save(
    ["Ada", "Bo", "Cy", "Di"].map((name, number) => ({
      email: `hush${number}@example.test`,
      name: `${name} Hush`,
      born: `197${number}-03-04`,
      seen: new Date(Date.UTC(2020, number, 1, 12)),
      credit: number ? `${number}0.50` : undefined,
      settings: { pet: `Hush ${number % 2}` },
      tags: [`Hush ${number}`, 'Hush, "quoted"'],
      photo: Buffer.from("Hush\0"),
      loans: Array.from({ length: number }, (_, each) => ({ title: `Hush, volume ${each}`, fine: each })),
    })),
  );
}

async function use(source: DataSource): Promise<void> {
  const members = source.getRepository<Member>("member");
  for (const where of [
    { email: In(["hush1@example.test", "hush9@example.test"]) },
    { email: Raw((column) => `lower(${column}) = lower(:email)`, { email: "HUSH2@example.test" }) },
    { name: ILike("%o hush") },
    { born: Between("1971-01-01", "1972-12-31"), seen: MoreThan(new Date(Date.UTC(2020, 1, 2))) },
    { settings: JsonContains({ pet: "Hush 1" }) },
    { loans: { title: ILike("hush%2") } },
  ]) {
    show(await members.find({ where, order: { name: "ASC" } }));
  }
  const order = { credit: "DESC" } as const;
  const [page, count] = await members.findAndCount({ relations: { loans: true }, order, skip: 1, take: 2 });
  show([page.map((it) => [it.name, it.loans.length]), count]);
  show([await members.sum("version"), await source.getRepository<Loan>("loan").average("fine")]);
  await members.upsert({ email: "hush0@example.test", name: "Al Hush", plan: "family" }, ["email"]);
  await members.increment({ plan: "basic" }, "credit", 2.25);
  await source.transaction(async (manager) => {
    const lock = { mode: "pessimistic_write" } as const;
    const member = await manager.findOneOrFail<Member>("member", { where: { name: "Cy Hush" }, lock });
    await manager.save("member", { ...member, name: "Cyril Hush", tags: [] });
  });
  await members.insert({ email: "hush1@example.test", name: "Hush" }).catch((error: unknown) => {
    show(error instanceof QueryFailedError ? error.driverError.code : String(error));
  });
  show((await members.delete({ email: "hush3@example.test" })).affected);
  show(await members.find({ order: { id: "ASC" } }));
}

async function useTheDriver(): Promise<void> {
  const client = new Client();
  await client.connect();
  const text = "SELECT name, credit, seen FROM member WHERE email = ANY ($1) ORDER BY credit";
  for (const emails of [["hush0@example.test", "hush1@example.test"], []]) {
    const result = await client.query({ name: "by email", text, values: [emails] });
    show([result.rows, result.fields.map((field) => [field.dataTypeID, field.dataTypeModifier])]);
  }
  await client.end();
}

async function main(): Promise<void> {
  const first = await open(["basic"]);
  await fill(first);
  await first.destroy();
  const second = await open(["basic", "family"]);
  await use(second);
  await useTheDriver();
  await second.dropDatabase();
  await second.destroy();
}

main().catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
