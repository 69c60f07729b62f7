import "./id.tsp";

/** Für die Kasse. */
model Order {
  id: OrderId;
}
