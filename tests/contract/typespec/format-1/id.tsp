scalar OrderId extends string;
