//! The section of operations, regions and blocks.

use std::ops::Range;
use std::rc::Rc;

use tosa_aot_ir::ensure;

use super::entries::Entries;
use super::properties::{self, Properties};
use super::stream::{Stream, damaged, entry};
use super::tables::{OperationName, Tables};
use super::version;
use crate::convert::LOCATION_NAME;
use crate::error::{Result, refuse};
use crate::text::Grammar;
use crate::tree::{Attribute, Attributes, Block, Operation, SsaName, Type};
use crate::vhlo::Versioned;
use crate::{builtin, limits};

const HAS_ATTRIBUTES: u8 = 1;
const HAS_RESULTS: u8 = 1 << 1;
const HAS_OPERANDS: u8 = 1 << 2;
const HAS_SUCCESSORS: u8 = 1 << 3;
const HAS_REGIONS: u8 = 1 << 4;
const HAS_USE_LIST_ORDERS: u8 = 1 << 5;
const HAS_PROPERTIES: u8 = 1 << 6;

pub fn read(tables: &Tables, grammar: &dyn Grammar) -> Result<Vec<Operation>> {
    let mut reader = OperationReader {
        tables,
        grammar,
        entries: Entries::new(tables),
        open_regions: Vec::new(),
        values: 0,
        operations: 0,
        attributes: 0,
        argument_names: Vec::new(),
        depth: 0,
    };
    Ok(reader.block(&mut tables.operations.clone())?.operations)
}

struct OperationReader<'a> {
    tables: &'a Tables<'a>,
    grammar: &'a dyn Grammar,
    entries: Entries<'a>,
    /// The regions around the current operation, as far as the nearest that is isolated. The file numbers their
    /// values one region after another.
    open_regions: Vec<RegionValues>,
    values: u32,
    operations: usize,
    attributes: usize,
    /// For the block that was read last, the name that each argument has for a location.
    argument_names: Vec<Option<Rc<str>>>,
    depth: usize,
}

/// The numbers of the values that a region declares, and of those that it has yet to define.
struct RegionValues {
    values: Range<u32>,
    undefined: Range<u32>,
}

impl OperationReader<'_> {
    fn operation(&mut self, stream: &mut Stream) -> Result<Operation> {
        self.operations += 1;
        ensure!(self.operations <= limits::OPERATORS, "{}", limits::too_many_operators());
        let name = entry(&self.tables.operation_names, stream.index()?, "operation name")?;
        let (parts, layer) = (stream.byte()?, self.entries.layer(stream.index()?));
        let versioned = Versioned::find(&name.name);
        let mut operation = Operation { name: name.name.clone(), layer, ..Operation::default() };
        if parts & HAS_ATTRIBUTES != 0 {
            operation.attributes = self.dictionary(stream.index()?)?.fresh();
        }
        if parts & HAS_PROPERTIES != 0 {
            let properties = self.properties(name, versioned.as_ref(), stream.index()?)?;
            operation.attributes = operation.attributes.with(properties);
        }
        self.count_attributes(&operation.attributes)?;
        if parts & HAS_RESULTS != 0 {
            operation.results = stream.list(|stream| self.define(stream.index()?))?;
        }
        if parts & HAS_OPERANDS != 0 {
            operation.operands = stream.list(|stream| self.value(stream.index()?))?;
        }
        if parts & HAS_SUCCESSORS != 0 {
            stream.list(Stream::index)?;
        }
        if parts & HAS_USE_LIST_ORDERS != 0 {
            skip_use_list_orders(stream, operation.results.len())?;
        }
        if parts & HAS_REGIONS != 0 {
            operation.regions = self.regions(stream)?;
            if *versioned.as_ref().map_or(&name.name, |versioned| &versioned.name) == builtin::FUNCTION {
                self.name_arguments(&mut operation)?;
            }
        }
        Ok(operation)
    }

    /// JAX names the arguments of a function only by their locations. In TOSA those are the names of other things.
    fn name_arguments(&mut self, function: &mut Operation) -> Result<()> {
        let names = std::mem::take(&mut self.argument_names);
        if !self.tables.dialects.iter().any(|dialect| matches!(&**dialect, "stablehlo" | "vhlo")) {
            return Ok(());
        }
        let notes: &[Attribute] = function.attributes.optional("arg_attrs")?.unwrap_or_default();
        let mut named = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            let own = match notes.get(index) {
                Some(Attribute::Dictionary(own)) => own.clone(),
                _ => Attributes::default(),
            };
            self.count_attributes(&own)?;
            named.push(Attribute::Dictionary(own.with(name.map(|name| (LOCATION_NAME, Attribute::String(name))))));
        }
        function.attributes = function.attributes.with([("arg_attrs", Attribute::List(named.into()))]);
        Ok(())
    }

    /// Operations share their attributes in the file, and each has its own here.
    fn count_attributes(&mut self, attributes: &Attributes) -> Result<()> {
        self.attributes += attributes.len();
        let limit = limits::OPERANDS;
        ensure!(self.attributes <= limit, "the model has more attributes than the limit of {limit}");
        Ok(())
    }

    fn dictionary(&self, index: usize) -> Result<Attributes> {
        let Attribute::Dictionary(attributes) = self.entries.attribute(index)? else {
            return Err(damaged("the attributes of an operation are no dictionary"));
        };
        ensure!(attributes.len() <= limits::ATTRIBUTES, "{}", limits::too_many_attributes());
        Ok(attributes)
    }

    fn properties(&self, name: &OperationName, versioned: Option<&Versioned>, index: usize) -> Result<Properties> {
        let mut stream = *entry(&self.tables.properties, index, "list of properties")?;
        if !self.grammar.supports(versioned.map_or(&name.name, |versioned| &versioned.name)) {
            // It will be refused by its name, together with any others.
            Ok(Vec::new())
        } else if name.was_registered {
            properties::read(&name.name, versioned, stream, &self.entries)
        } else {
            Ok(self.dictionary(stream.index()?)?.iter().map(|(name, value)| (name.into(), value.clone())).collect())
        }
    }

    fn define(&mut self, ty: usize) -> Result<(SsaName, Type)> {
        let value = self.open_regions.last_mut().and_then(|region| region.undefined.next());
        Ok((SsaName(value.ok_or_else(|| damaged("a region has more values than it declares"))?), self.entries.ty(ty)?))
    }

    fn value(&self, mut index: usize) -> Result<SsaName> {
        for region in &self.open_regions {
            match index.checked_sub(region.values.len()) {
                None => return Ok(SsaName(region.values.start + index as u32)),
                Some(further) => index = further,
            }
        }
        Err(damaged("an operand is no value"))
    }

    fn regions(&mut self, stream: &mut Stream) -> Result<Vec<Block>> {
        ensure!(self.depth < limits::NESTING, "{}", limits::too_deep("regions"));
        let (count, is_isolated) = stream.flagged(true)?;
        let outer = (is_isolated == Some(true)).then(|| std::mem::take(&mut self.open_regions));
        let is_section = outer.is_some() && self.tables.version >= version::REGION_SECTIONS;
        let stream = if is_section { &mut stream.section()?.1 } else { stream };
        self.depth += 1;
        let regions = (0..count).map(|_| self.region(stream)).collect();
        self.depth -= 1;
        if let Some(outer) = outer {
            self.open_regions = outer;
        }
        regions
    }

    fn region(&mut self, stream: &mut Stream) -> Result<Block> {
        match stream.index()? {
            0 => return Ok(Block::default()),
            1 => {}
            _ => refuse!("a region of several blocks is not supported"),
        }
        let end = u32::try_from(stream.index()?).ok().and_then(|count| self.values.checked_add(count));
        let values = self.values..end.ok_or_else(|| damaged("a region declares too many values"))?;
        self.values = values.end;
        self.open_regions.push(RegionValues { undefined: values.clone(), values });
        let block = self.block(stream);
        self.open_regions.pop();
        block
    }

    fn block(&mut self, stream: &mut Stream) -> Result<Block> {
        let (count, has_arguments) = stream.flagged(true)?;
        let (mut arguments, mut names) = (Vec::new(), Vec::new());
        if has_arguments == Some(true) {
            arguments = stream.list(|stream| {
                let (ty, has_location) = stream.flagged(self.tables.version >= version::OPTIONAL_LOCATIONS)?;
                names.push(if has_location == Some(false) {
                    None
                } else {
                    self.entries.location_name(stream.index()?)?
                });
                self.define(ty)
            })?;
            if self.tables.version >= version::USE_LIST_ORDERS && stream.byte()? != 0 {
                skip_use_list_orders(stream, arguments.len())?;
            }
        }
        let operations = (0..count).map(|_| self.operation(stream)).collect::<Result<_>>()?;
        self.argument_names = names;
        Ok(Block { arguments, operations })
    }
}

/// The order of a value's uses means nothing to a program.
fn skip_use_list_orders(stream: &mut Stream, values: usize) -> Result<()> {
    let orders = if values > 1 { stream.index()? } else { 1 };
    for _ in 0..orders {
        if values > 1 {
            let _value = stream.index()?;
        }
        let (uses, _are_pairs) = stream.flagged(true)?;
        for _ in 0..uses {
            stream.index()?;
        }
    }
    Ok(())
}
