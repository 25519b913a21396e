// node draft.js PERSON.json...
// Drafts each design for each person, saves it beside them as SVG, and prints the errors as JSON.
import { readFileSync, writeFileSync } from 'node:fs'
import { Aaron } from '@freesewing/aaron'
import { Bella } from '@freesewing/bella'
import { Charlie } from '@freesewing/charlie'
import { measurements as knownNames } from '@freesewing/config'
import { Penelope } from '@freesewing/penelope'
import { Simon } from '@freesewing/simon'
import { Sven } from '@freesewing/sven'
import { Teagan } from '@freesewing/teagan'
import { Titan } from '@freesewing/titan'

const designs = { Aaron, Teagan, Sven, Simon, Titan, Charlie, Bella, Penelope }
const failures = []
let draftCount = 0
for (const file of process.argv.slice(2)) {
  const { measies } = JSON.parse(readFileSync(file))
  for (const [name, Design] of Object.entries(designs)) {
    const pattern = new Design({ measurements: { ...measies } })
    const svg = pattern.draft().render()
    const errors = [pattern.store, ...pattern.setStores].flatMap((store) => store.logs.error)
    errors.push(...Design.patternConfig.measurements.filter((key) => !(key in measies)))
    if (/NaN|Infinity/.test(svg) || !svg.includes('<path')) errors.push('The drawing is broken')
    failures.push(...errors.map((error) => `${file}, ${name}: ${error}`))
    writeFileSync(file.replace(/json$/, `${name}.svg`), svg)
    draftCount += 1
  }
}
console.log(JSON.stringify({ knownNames, draftCount, failures }))
