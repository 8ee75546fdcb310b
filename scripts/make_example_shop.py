"""Write the invented shop in examples/: each customer has a hobby or two, and buys little."""

import csv
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import cyclopts

CUSTOMERS = 300
OPENING_DAY = datetime(2025, 1, 1, 9)

# Within a hobby, the products stand in the order in which people tend to come to them.
HOBBIES = {
    "Coffee": "Coffee beans, Hand grinder, Pour-over cone, Paper filters, Gooseneck kettle, "
    "Coffee scale, Moka pot, Milk frother",
    "Tea": "Green tea, Glass teapot, Tea strainer, Oolong tea, Tea caddy, Matcha powder, "
    "Bamboo whisk, Matcha bowl",
    "Baking": "Bread flour, Loaf tin, Dough scraper, Sourdough starter, Proving basket, "
    "Scoring blade, Cast-iron pot, Cooling rack",
    "Garden": "Tomato seeds, Potting soil, Seed trays, Hand trowel, Watering can, Plant labels, "
    "Garden gloves, Pruning shears",
    "Camping": "Two-person tent, Sleeping bag, Sleeping mat, Head torch, Camping stove, "
    "Gas canister, Enamel mug, Water filter",
    "Drawing": "Sketchbook, Graphite pencils, Kneaded eraser, Fineliner pens, Watercolour set, "
    "Round brush, Watercolour paper, Mixing palette",
}
SHELVES = {hobby: names.split(", ") for hobby, names in HOBBIES.items()}
CATALOGUE = [(name, hobby) for hobby, names in SHELVES.items() for name in names]
SKUS = {name: f"P{number:02}" for number, (name, _) in enumerate(CATALOGUE, 1)}


def orders(chance: random.Random) -> Iterator[tuple[datetime, str, dict[str, int]]]:
    for number in range(1, CUSTOMERS + 1):
        hobbies = chance.sample(list(SHELVES), chance.choice([1, 1, 1, 2]))
        progress = {hobby: chance.choice([0, 0, 1, 2]) for hobby in hobbies}
        minutes = [chance.randrange(364) * 1440 + chance.randrange(720) for _ in range(3)]
        for minute in sorted(minutes[: chance.choice([1, 2, 2, 3])]):
            hobby = chance.choice(hobbies)
            start = progress[hobby]
            progress[hobby] += chance.choice([1, 2, 2, 3])
            names = [
                name for name in SHELVES[hobby][start : progress[hobby]] if chance.random() < 0.9
            ]
            if not names or chance.random() < 0.1:
                names.append(chance.choice(CATALOGUE)[0])
            quantities = {name: chance.choice([1, 1, 1, 2, 3]) for name in names}
            yield OPENING_DAY + timedelta(minutes=minute), f"C{number:03}", quantities


def main(folder: Path = Path(__file__).parent.parent / "examples") -> None:
    """Write orders.csv and products.csv. They are the same on every run."""
    chance = random.Random(1)
    lines = [
        (f"O{number:04}", f"{time:%Y-%m-%d %H:%M}", customer, SKUS[name], name, quantity)
        for number, (time, customer, basket) in enumerate(
            sorted(orders(chance), key=lambda o: o[:2]), 1
        )
        for name, quantity in basket.items()
    ]
    products = [
        (SKUS[name], name, hobby, chance.choice([0, 5, 12, 20, 40, 75]))
        for name, hobby in CATALOGUE
    ]
    tables = {
        "orders.csv": ("order_id,order_date,customer_id,sku,product_name,quantity", lines),
        "products.csv": ("sku,name,category,stock", products),
    }
    for file_name, (header, rows) in tables.items():
        with (folder / file_name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


if __name__ == "__main__":
    cyclopts.run(main)
