"use strict";

// Finds subjects in SEARCH_INDEX. Its nodes are flat lists of pairs: a field's name, and the node
// below that field. Name 0 marks a step that has no name, such as a reference.
class Search {
  constructor({ subjects, names, nodes }) {
    this.subjects = subjects;
    this.names = names;
    this.nodes = nodes;
    this.lowerNames = names.map((name) => name.toLowerCase());
    this.holders = names.map(() => []);
    this.parents = nodes.map(() => []);
    nodes.forEach((edges, node) => {
      for (let at = 0; at < edges.length; at += 2) {
        this.holders[edges[at]].push(node);
        this.parents[edges[at + 1]]?.push({ node, name: edges[at] });
      }
    });
    for (const subject of subjects) subject.lowerNames = subject.names.map((name) => name.toLowerCase());
  }

  // For each node from which a matching field can be reached, gives the shortest way to it.
  findWays(matches) {
    const ways = new Map();
    this.lowerNames.forEach((lowerName, name) => {
      if (!name || !matches(lowerName)) return;
      for (const node of this.holders[name]) {
        if (!ways.has(node)) ways.set(node, { name, next: null });
      }
    });
    for (const [child, next] of ways) {
      for (const { node, name } of this.parents[child]) {
        if (!ways.has(node)) ways.set(node, { name, next });
      }
    }
    return ways;
  }

  spell(way) {
    const path = [];
    for (let step = way; step; step = step.next) {
      if (step.name) path.push(this.names[step.name]);
    }
    return path;
  }

  // Gives the number of each subject that has every word, the best first, with the field that matched.
  find(query) {
    const whole = query.trim().toLowerCase();
    const words = whole.split(/\s+/);
    const exactWays = this.findWays((name) => name === whole);
    const waysOfWords = words.map((word) => this.findWays((name) => name.includes(word)));
    const results = [];
    this.subjects.forEach(({ names, lowerNames, text, node }, number) => {
      const isInName = (word) => lowerNames.some((name) => name.includes(word));
      const add = (rank, way) => {
        const field = this.spell(way);
        results.push({ number, field, order: [rank, field.length, names[0].length] });
      };
      if (names[0] === query.trim()) return add(0);
      if (lowerNames[0] === whole) return add(1);
      if (lowerNames.includes(whole)) return add(2);
      if (exactWays.has(node)) return add(3, exactWays.get(node));
      if (lowerNames.some((name) => name.startsWith(whole))) return add(4);
      if (words.every(isInName)) return add(5);
      const ways = waysOfWords.map((waysOfWord) => waysOfWord.get(node));
      if (words.every((word, at) => isInName(word) || ways[at] || text.includes(word))) {
        const way = ways.find((found, at) => found && !isInName(words[at]));
        add(way ? 6 : 7, way);
      }
    });
    const compare = (one, other) => one.order.map((key, at) => key - other.order[at]).find(Boolean) ?? 0;
    return results.sort(compare);
  }
}
